package topology

import (
	"regexp"
	"slices"
)

// Grant is an account's permission to declare and delete the objects of a vhost whose names match a pattern.
type Grant struct {
	User      string `json:"user"`
	VHost     string `json:"vhost"`
	Configure string `json:"configure"`
}

// Bypass is a grant that reaches recorded objects, so its account can change them without approval.
type Bypass struct {
	Grant
	// Example is the first such object. It is empty if the pattern uses look-around or the like, which
	// RabbitMQ allows and Go does not: such a grant is reported, since it may reach any.
	Example string `json:"example"`
}

// Bypasses returns the grants that reach recorded queues or exchanges.
func Bypasses(record Set, grants []Grant) (bypasses []Bypass) {
	if len(grants) == 0 {
		return nil
	}
	names := map[string][]string{}
	for key := range record {
		if key.Kind != Binding && !key.BuiltIn() {
			names[key.VHost] = append(names[key.VHost], key.Name)
		}
	}
	for _, list := range names {
		slices.Sort(list)
	}
	for _, grant := range grants {
		list := names[grant.VHost]
		if grant.Configure == "" || list == nil { // RabbitMQ reads "" as ^$
			continue
		}
		if pattern, err := regexp.Compile(grant.Configure); err != nil {
			bypasses = append(bypasses, Bypass{Grant: grant})
		} else if i := slices.IndexFunc(list, pattern.MatchString); i >= 0 {
			bypasses = append(bypasses, Bypass{grant, list[i]})
		}
	}
	return bypasses
}
