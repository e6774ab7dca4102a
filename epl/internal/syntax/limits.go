package syntax

const (
	// MaxFileSize is the longest text, in bytes, that is parsed. It holds some 50,000 ordinary rules.
	MaxFileSize = 16 << 20

	// maxTokens bounds the memory that one statement takes. An `in` list of 200,000 items fits.
	maxTokens = 500_000

	// maxNesting bounds brackets, cases and prefixes inside one another. People rarely pass ten.
	maxNesting = 200

	// maxDepth bounds a tree's height, and so the stack of every later pass. Each operator of a chain adds
	// a level, and generated rules join a few thousand terms with `or`.
	maxDepth = 10_000

	// maxErrors ends the parse of a file that is plainly not EPL.
	maxErrors = 100
)

// checkDepth refuses a tree that is higher than maxDepth. Chains are parsed in loops, so nesting misses them.
func (p *parser) checkDepth(root Node) {
	depth := 0
	var descend func(Node)
	descend = func(n Node) {
		if depth++; depth > maxDepth {
			p.fail(root.Pos(), "for many alternatives, write x in (a, b, …)",
				"more than %d operators or calls are chained here", maxDepth)
		}
		eachChild(n, descend)
		depth--
	}
	descend(root)
}

// enter counts one level of the parser's own recursion; leave ends it.
func (p *parser) enter() {
	if p.nesting++; p.nesting > maxNesting {
		p.fail(p.here(), "", "this is nested more than %d levels deep", maxNesting)
	}
}

func (p *parser) leave() { p.nesting-- }
