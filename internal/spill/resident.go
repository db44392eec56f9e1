package spill

import (
	"sync"
	"sync/atomic"
	"time"
)

// mostResident is how many bytes of mapped pages the process keeps.
const mostResident = 512 << 20

// watched are the mappings of all spaces.
var watched struct {
	sync.Mutex // is held while pages are released, so that no mapping is unmapped meanwhile
	mappings   map[*byte][]byte
	bytes      atomic.Int64
	ticking    bool // keepReleasing runs
	glances    atomic.Int64
}

func mayHoldTooMuch() bool { return watched.bytes.Load() > mostResident }

func watch(mapping []byte) {
	watched.Lock()
	defer watched.Unlock()
	if watched.mappings == nil {
		watched.mappings = map[*byte][]byte{}
	}
	watched.mappings[&mapping[0]] = mapping
	watched.bytes.Add(int64(len(mapping)))
	if mayHoldTooMuch() && !watched.ticking {
		watched.ticking = true
		go keepReleasing()
	}
}

func forget(mapping []byte) {
	watched.Lock()
	defer watched.Unlock()
	delete(watched.mappings, &mapping[0])
	watched.bytes.Add(-int64(len(mapping)))
}

// keepReleasing runs for as long as the mappings are larger than what the process may keep of them.
func keepReleasing() {
	for ticking := true; ticking; {
		time.Sleep(5 * time.Millisecond)
		releaseExcess()
		watched.Lock()
		ticking = mayHoldTooMuch()
		watched.ticking = ticking
		watched.Unlock()
	}
}

// Glance is for a loop that looks only at the start of each row of a large array, or that takes rows
// in random order, to call for each. One touch can map 2 MB, so such a loop would outrun the timer
// that releases pages. It costs next to nothing while little is mapped.
func Glance() {
	const glancesPerCheck = 128
	if mayHoldTooMuch() && watched.glances.Add(1)%glancesPerCheck == 0 {
		releaseExcess()
	}
}

func releaseExcess() {
	watched.Lock()
	defer watched.Unlock()
	if residentBytes() <= mostResident {
		return
	}
	for _, mapping := range watched.mappings {
		release(mapping)
	}
}
