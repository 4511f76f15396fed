package rules_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/rules"
)

func Example() {
	set, err := rules.New(rules.Config{Rules: []rules.Rule{
		{Name: "service", Limit: rules.Adaptive{}},
		{Name: "login", Paths: []string{"/login"}, Key: rules.ByClient, Limit: rules.SlidingWindow{Limit: 2, Per: time.Minute}},
	}}, rules.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer set.Close()

	for range 3 { // as a wrapper would
		pass, err := set.Admit(context.Background(), &adaptive.Request{Method: "POST", Path: "/login", Peer: "192.0.2.1:4000"})
		fmt.Println(pass.Quota.Remaining, err)
		pass.Done(nil)
	}
	// Output:
	// 1 <nil>
	// 0 <nil>
	// 0 adaptive: call rejected by login: quota spent
}

func ExampleSet_ApplyYAML() {
	set, err := rules.New(rules.Config{}, rules.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer set.Close()

	fmt.Println(set.ApplyYAML([]byte("rules:\n  - {name: service, adaptive: {}}")))
	fmt.Println(set.ApplyYAML([]byte("rules:\n  - {name: service, mode: maybe}")))
	fmt.Println(set.Stats().Rules[0].Mode)
	// Output:
	// <nil>
	// rules: line 2: adaptive: mode is "maybe": it must be enforce, shadow or off
	// enforce
}
