// Package optimizer rewrites a resolved plan into one that the planner can run, and runs fast.
package optimizer

import (
	"cmp"
	"context"
	"fmt"
	"testing"

	"github.com/kilnsql/kiln/internal/catalyst/decorrelate"
	"github.com/kilnsql/kiln/internal/catalyst/estimate"
	"github.com/kilnsql/kiln/internal/catalyst/expr"
	"github.com/kilnsql/kiln/internal/catalyst/plan"
	"github.com/kilnsql/kiln/internal/catalyst/rule"
	"github.com/kilnsql/kiln/internal/catalyst/tree"
	"github.com/kilnsql/kiln/internal/conf"
	"github.com/kilnsql/kiln/internal/function"
)

// Optimize returns a plan with the same columns and rows as root.
func Optimize(ctx context.Context, root plan.Node, env *function.Env) (plan.Node, error) {
	root, err := executor(env, []rule.Batch{
		{Name: "Finish analysis", Required: true, Rules: []rule.Rule{removeNames, replaceDateWords(env), useCollationKeys(env), decorrelate.Rule(env)}},
	}).Run(root)
	if err != nil {
		return nil, err
	}
	x := estimate.New(ctx)
	simplify := rule.Batch{Name: "Simplify", ToFixedPoint: true, Rules: []rule.Rule{
		simplifyExpressions, removeNoopOperators, propagateEmpty, combineUnions, collapseProjects,
		eliminateOuterJoins, pushDownPredicates, pushDownLimits,
	}}
	phases := []rule.Executor{
		withSubqueries(env, []rule.Batch{
			{Name: "Lower", Required: true, Rules: []rule.Rule{replaceSetOps, replaceDistinct(env), rewriteDistinctAggregates(env), replaceSample(env)}},
			{Name: "Pre-aggregate", Rules: []rule.Rule{aggregateBeforeExpanding}},
			simplify,
			{Name: "Infer filters", Rules: []rule.Rule{inferFromDisjunctions, pushDownPredicates, inferAcrossJoins}},
			simplify,
			{Name: "Order joins", Rules: []rule.Rule{reorderJoins(x), pushDownSemiJoins(x)}},
		}),
		executor(env, []rule.Batch{{Name: "Share", Rules: []rule.Rule{shareSubplans(x)}}}),
		withSubqueries(env, []rule.Batch{
			{Name: "Trim", Rules: []rule.Rule{removeUnseenSorts, removeUnseenRepartitions, pruneColumns, collapseProjects, removeNoopOperators}},
			{Name: "Call out", Required: true, Rules: []rule.Rule{skipEmptyInput, extractStreams}},
		}),
	}
	for _, phase := range phases {
		if root, err = phase.Run(root); err != nil {
			return nil, err
		}
	}
	return root, nil
}

// withSubqueries returns an executor that first runs its batches on each subquery.
func withSubqueries(env *function.Env, batches []rule.Batch) (x rule.Executor) {
	subqueries := rule.Try("OptimizeSubqueries", func(node plan.Node) (plan.Node, error) {
		var failure error
		node = plan.MapSubqueries(node, func(query plan.Node) plan.Node {
			optimized, err := x.Run(query)
			failure = cmp.Or(failure, err)
			return cmp.Or(optimized, query)
		})
		return node, failure
	})
	x = executor(env, append([]rule.Batch{{Name: "Subqueries", Required: true, Rules: []rule.Rule{subqueries}}}, batches...))
	return x
}

func executor(env *function.Env, batches []rule.Batch) rule.Executor {
	x := rule.Executor{Batches: batches, Skip: func(string) bool { return !conf.OptionalRules.Get(env.Conf) }}
	if testing.Testing() {
		x.Check = Validate
	}
	return x
}

// removeNames drops what only served to resolve and to name columns.
var removeNames = rule.Whole("RemoveNames", func(root plan.Node) plan.Node {
	return plan.UpWithSubqueries(root, func(node plan.Node) plan.Node {
		switch node.(type) {
		case *plan.SubqueryAlias, *plan.Watermark:
			return node.Children()[0]
		}
		return plan.RewriteExprs(node, func(e expr.Expr) expr.Expr {
			if shown, ok := e.(*expr.Shown); ok {
				return shown.Child
			}
			return e
		})
	})
})

// FormatWithEstimates draws a plan with the rows that each operator is expected to give.
func FormatWithEstimates(ctx context.Context, root plan.Node) string {
	x := estimate.New(ctx)
	return tree.Format(root, func(node plan.Node) string {
		return fmt.Sprintf("%s, Statistics(rowCount=%.0f)", plan.Label(node), x.Of(node).Rows)
	}, plan.Node.Children)
}
