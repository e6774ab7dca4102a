package probe

import "context"

type callerKey struct{}

// WithCaller returns the context in which an operation runs for a Request's Caller.
func WithCaller(ctx context.Context, caller string) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// Caller tells an operation who asks: "token NAME" for the console's users, and "rule NAME" for a rule.
// No parameter can set it. It is empty if the platform did not make the call.
func Caller(ctx context.Context) string {
	caller, _ := ctx.Value(callerKey{}).(string)
	return caller
}
