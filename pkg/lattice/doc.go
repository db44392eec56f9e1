// Package lattice computes the modes and the lasing threshold of an array of coupled
// nanolasers. A [Lattice] is any set of cavities and of bonds between them, and its Hamiltonian is
//
//	H(α) = K + diag(Δ) + i·diag(α·η·p − γ).
//
// K is real and symmetric, and holds the coupling κ of each bond. Each cavity has a detuning Δ,
// a loss γ, a pump efficiency η and so a gain g = α·η·p, for a pump p at the scale α. An eigenvalue ε
// is a mode: Re ε is its frequency and Im ε its net gain. All rates share one unit, which a [Scale]
// relates to wavelengths. The model is that of Tirabassi, Ji, Masoller and Yacomotti, "Binary image
// classification using collective optical modes of an array of nanolasers".
//
// # Sublattices
//
// Suppose that each cavity can be given a sign s = ±1 so that every bond joins opposite signs,
// and let S = diag(s). Then S·K·S = −K, so without detuning S·H*·S = −H. With each mode (ε, ψ)
// there is then a mirror image (−ε*, S·ψ*). The modes that are their own mirror images, the zero
// modes, have a frequency of exactly 0. A ring of an odd number of bonds allows no such signs.
// Both solvers use the symmetry where it holds, and the general form elsewhere.
//
// # Why there is an eigensolver here
//
// Training needs some ten thousand thresholds, each of several spectra. GoMLX has no eigensolver,
// and gonum's is dense and real, so that a detuned lattice of n cavities costs it a matrix of 2n
// rows. The structured solver uses the sparsity of H. It finds a threshold of the paper's lattice
// some 30 times sooner, and over 100 times with detuning. Wherever it cannot vouch for its result,
// gonum does the work.
//
// # The structured solver
//
// Take n distinct nodes bⱼ near the eigenvalues. Both det(z − H) and Π(z − bⱼ) are monic
// polynomials of degree n, so their ratio is 1 plus partial fractions:
//
//	S(z) = det(z − H)/Π(z − bⱼ) = 1 + Σ Wⱼ/(z − bⱼ),    Wⱼ = det(bⱼ − H)/Πₖ≠ⱼ(bⱼ − bₖ).
//
// The eigenvalues are the roots of this secular function, and all that it needs of H is one
// determinant a node. A spectrum takes four steps.
//
//  1. The first nodes come from the eigenvalues of K, which are known once for each design, or
//     where that is detuned from its [ColdModes] (roots.guess).
//  2. H is complex symmetric, so H − z = L·D·Lᵀ, and the determinant is the product of D. L stays
//     sparse under a good order of elimination, and each lane of a vector has its own z
//     (elimination, factors).
//  3. The Ehrlich–Aberth iteration finds all roots at once. It is Newton's method on the
//     determinant, with the other approximations zₖ divided out so that no two find the same
//     root. The logarithmic derivative of S(z)·Π(z − bⱼ)/Πₖ(z − zₖ) gives the step
//     S/(S′ + S·(Σⱼ 1/(z − bⱼ) − Σₖ 1/(z − zₖ))), at a cost of O(n) a root (roots.aberth).
//     A relative error in the weights moves a root by that error times Σ|terms of S|/|S′|.
//     Where this factor is large, the roots become the nodes of another round.
//  4. Inverse iteration, ψ ← (z − H)⁻¹ψ, gives each mode's field. As H = Hᵀ, the left eigenvector is
//     ψᵀ. So ε = ψᵀHψ/ψᵀψ, and for a field of unit power z is within ‖(H − z)ψ‖/|ψᵀψ| of an
//     eigenvalue, to first order (iterate).
//
// The factorisation does not pivot, and nothing rests on it: the bound of step 4 is computed
// from H itself. If n values each have a small bound, and lie much further apart than their bounds,
// they are the whole spectrum (structured.verify).
//
// # The threshold
//
// Here p stands for η·p. First-order perturbation theory gives ∂ε/∂gⱼ = iψⱼ²/Σψ², and so dε/dα = i·Σpⱼψⱼ²/Σψ². Newton's
// method on α then solves max Im ε = 0. The root lies above min γⱼ/pⱼ, under which every cavity loses
// more than it gains, and no higher than Σγ/Σp, where the net gains add up to Im tr H = 0.
package lattice
