package steps

// mostTakes is the highest take that a user can ask for.
const mostTakes = 1_000_000

// takeNumber tells apart the runs of the same patterns. A record has one number for that, and its format
// is frozen, so a run that is tied to an age is numbered beyond the takes that a user can ask for.
func takeNumber(request ShotRequest) int {
	if !request.TiedToAge {
		return request.Take
	}
	return request.Take + mostTakes*(1+request.Fired)
}
