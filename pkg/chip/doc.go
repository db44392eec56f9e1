// Package chip puts a nanolaser array on the bench. A [Bench] simulates one under a spectrometer,
// [ReadLasing] finds the line that lases in each spectrum, and a [Fit] finds the array's cavities
// and bonds from its spectra below threshold.
//
// # The fit
//
// Each of the [Probes] pumps a few cavities, whose light then shows their neighbourhood. In shot s,
// a cavity j at the grey level p has the gain
//
//	g = G·η·p·exp(u),
//
// where G is the gain that the instrument read for that shot, or else a constant, and η is the cavity's
// efficiency. The flicker u is the error of that pump: a part that the shot's cavities share, and a
// part of the cavity's own. Both are normal, and their variances are learnt. So without a reading
// the shared part grows wide, and each shot's gain comes from its spectrum. The detector counts
//
//	bias + exposure·(brightness·S(f) + luminescence·G·Σp),
//
// where S is the spectrum of [emission.Lines], under an instrument function of two fitted widths.
//
// The unknowns are each cavity's detuning, loss and efficiency, each bond's coupling, the detector's
// five numbers, and the flickers. The cost is the negative logarithm of their posterior, with Student's
// distribution for the residuals, so that a cosmic ray has no pull. The Levenberg–Marquardt method
// minimises it, in stages that lead it past the false minima. A flicker belongs to one shot, so Schur
// complements take them all out of the normal equations. The inverse of what is left is the covariance
// of the rates.
//
// GoMLX has no eigensolver. The host finds each shot's lines and their slopes by the rates, and GoMLX
// differentiates the line shapes and the detector, and builds the normal equations.
//
// Spectra cannot show the sign of a coupling on a lattice without loops, nor the common factor of the
// efficiencies. The signs stay those of the design, and so does the efficiencies' geometric mean.
package chip
