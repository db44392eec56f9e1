// Package take numbers the runs of the same patterns on one sample. A record has one number for that, and its format
// is frozen, so a run that is tied to the sample's age is numbered beyond the takes that a user can ask for.
package take

import "fmt"

// most is the highest take that a user can ask for.
const most = 1_000_000

// AtAge returns the number of a take that begins after the sample has taken so many shots.
func AtAge(take, fired int) int { return take + most*(1+fired) }

// Describe says in words what a number stands for.
func Describe(number int) string {
	if number <= most {
		return fmt.Sprintf("take %d", number)
	}
	return fmt.Sprintf("take %d after %d shots", (number-1)%most+1, (number-1)/most-1)
}
