package stamp

import "strings"

// common lists the layouts that are recognised without a flag. Where two fit at one place, the
// first is right.
var common = compileCommon(
	"%FT%T", "%F %T", "%Y/%m/%d %T", "%Y.%m.%d %T", "%Y%m%dT%H%M%S",
	"%d/%b/%Y:%T",                         // web servers' access logs
	"%a %b %d %T %Y", "%a %b %d %T %Z %Y", // Apache's error log, date(1)
	"%d %b %Y %T", "%d-%b-%Y %T", "%b %d %Y %T", // HTTP, Redis, Tomcat, Cisco
	"%b %d, %Y %T", "%b %d, %Y, %T", "%d.%m.%Y %T",
	"%b %d %T", // syslog
)

// spelledOut are further layouts for a field that holds nothing but a time. In a line of text they
// would be found where there is no stamp.
var spelledOut = compileCommon(
	"%FT%R", "%F %R", "%F", "%Y/%m/%d %R", "%Y/%m/%d", "%d.%m.%Y %R", "%d.%m.%Y", "%a, %d %b %Y %T",
	"%d %b %Y %R", "%d %b %Y", "%d-%b-%Y %R", "%d-%b-%Y", "%b %d, %Y %R", "%b %d, %Y",
)

// dayFirst and monthFirst can each be taken for the other, layout by layout.
var (
	dayFirst   = compileCommon(eitherOrder("%d", "%m")...)
	monthFirst = compileCommon(eitherOrder("%m", "%d")...)
)

func eitherOrder(first, second string) []string {
	layouts := []string{"1/2/%Y %T", "1/2/%Y, %T", "1-2-%Y %T", "1/2/%Y %R", "1-2-%Y %R", "1/2/%Y"}
	for i, layout := range layouts {
		layouts[i] = strings.NewReplacer("1", first, "2", second).Replace(layout)
	}
	return layouts
}

func compileCommon(texts ...string) []*Layout {
	layouts := make([]*Layout, len(texts))
	for i, text := range texts {
		layout, err := Compile(text)
		if err != nil {
			panic(err)
		}
		layout.common, layouts[i] = true, layout
	}
	return layouts
}
