package store_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
)

func ExampleStore_Put() {
	dir, _ := os.MkdirTemp("", "cache")
	defer os.RemoveAll(dir)
	cache, err := store.Create(dir)
	if err != nil {
		log.Panic(err)
	}
	recipe := store.Recipe{Kind: "axis", Params: map[string]string{"points": "2"}}
	datasets, _ := hdf5.Marshal(struct{ Axis []float64 }{[]float64{622, 634}})
	if _, err := cache.Put(store.Record{Recipe: recipe}, datasets); err != nil {
		log.Panic(err)
	}

	result, _ := cache.Get(recipe.Key())
	loaded, _ := result.Load(context.Background())
	fmt.Println(loaded[0].Name, loaded[0].Values())
	// Output: axis [622 634]
}
