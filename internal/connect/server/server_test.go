package server

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/kilnsql/kiln/internal/connect/pb"
)

func TestSmallResultIsTwoResponses(t *testing.T) {
	c := start(t, Options{})
	responses := must(c.execute(root(c.sql("SELECT id * 2 AS n FROM range(3)"))))
	if len(responses) != 2 {
		t.Fatalf("got %v", responses)
	}
	if name, value := responses[0].Schema.GetStruct().Fields[0].Name, rowsOf(responses).Columns[0].Get(2); name != "n" || value != int64(4) {
		t.Errorf("got %s = %v", name, value)
	}
	if last := responses[1]; last.GetResultComplete() == nil || last.Metrics.Metrics[0].ExecutionMetrics["numOutputRows"].Value != 3 {
		t.Errorf("the last response is %v", last)
	}
}

func TestCommandRunsOnceAndOnlyInItsSession(t *testing.T) {
	c := start(t, Options{})
	c.collect(c.sql("CREATE TEMP VIEW v AS SELECT 7")) // A second run would find that the view exists.
	if got := c.collect(c.sql("SELECT * FROM v")).Columns[0].Get(0); got != int32(7) {
		t.Errorf("got %v", got)
	}
	_, err := c.another().execute(root(sqlRelation("SELECT * FROM v")))
	c.expect("TABLE_OR_VIEW_NOT_FOUND", err)
}

func TestErrorsNameSparksException(t *testing.T) {
	c := start(t, Options{})
	for query, want := range map[string][2]string{
		"SELEC 1":                     {"ParseException", "42601"},
		"SELECT absent":               {"AnalysisException", "42703"},
		"SELECT 1 / id FROM range(1)": {"java.lang.ArithmeticException", "22012"},
		"SELECT CAST('x' AS INT)":     {"java.lang.NumberFormatException", "22018"},
		"SELECT CAST('x' AS DATE)":    {"java.time.DateTimeException", "22018"},
	} {
		_, err := c.execute(root(sqlRelation(query)))
		if info := errorInfo(err); !strings.Contains(info["classes"], want[0]) || info["sqlState"] != want[1] {
			t.Errorf("%s: got %v", query, info)
		}
	}
}

func TestLongMessageIsFetchedWhole(t *testing.T) {
	c, name := start(t, Options{}), strings.Repeat("é", 5000)
	_, err := c.execute(root(sqlRelation("SELECT `" + name + "`")))
	details := must(c.FetchErrorDetails(t.Context(), &pb.FetchErrorDetailsRequest{SessionId: c.session, ErrorId: errorInfo(err)["errorId"]}))
	if len(status.Convert(err).Message()) > 2*maxStatusBytes || !strings.Contains(details.Errors[0].Message, name) {
		t.Errorf("got %v and %v", err, details)
	}
}

func TestCompressedPlan(t *testing.T) {
	c := start(t, Options{})
	compressed := &pb.Plan_CompressedOperation{
		Data:   must(zstd.NewWriter(nil)).EncodeAll(must(proto.Marshal(sqlRelation("SELECT 5"))), nil),
		OpType: pb.Plan_CompressedOperation_OP_TYPE_RELATION, CompressionCodec: pb.CompressionCodec_COMPRESSION_CODEC_ZSTD,
	}
	plan := &pb.Plan{OpType: &pb.Plan_CompressedOperation_{CompressedOperation: compressed}}
	if got := rowsOf(must(c.execute(plan))).Columns[0].Get(0); got != int32(5) {
		t.Errorf("got %v", got)
	}
	compressed.Data = compressed.Data[:9]
	_, err := c.execute(plan)
	c.expect("CONNECT_INVALID_PLAN.CANNOT_PARSE", err)
}

func TestSchemaIsInferredOnceForADataFrame(t *testing.T) {
	c, path := start(t, Options{}), filepath.Join(t.TempDir(), "n.csv")
	read := func(planID int64, contents string) any {
		if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
			t.Fatal(err)
		}
		source := &pb.Read_DataSource{Format: new("csv"), Paths: []string{path}, Options: map[string]string{"inferSchema": "true"}}
		return c.collect(&pb.Relation{
			Common:  &pb.RelationCommon{PlanId: &planID},
			RelType: &pb.Relation_Read{Read: &pb.Read{ReadType: &pb.Read_DataSource_{DataSource: source}}},
		}).Columns[0].Get(0)
	}
	if first, same, other := read(1, "1.5\n"), read(1, "2\n"), read(2, "2\n"); first != 1.5 || same != 2.0 || other != int32(2) {
		t.Errorf("got %#v, %#v and %#v", first, same, other)
	}
}

func TestToken(t *testing.T) {
	c := start(t, Options{Token: "right"})
	for header, want := range map[string]codes.Code{"": codes.Unauthenticated, "Bearer wrong": codes.Unauthenticated, "Bearer right": codes.OK} {
		ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", header)
		_, streamed := drain(c.open(ctx, c.request(root(sqlRelation("SELECT 1")))))
		_, unary := c.ReleaseSession(ctx, &pb.ReleaseSessionRequest{SessionId: c.session})
		if status.Code(streamed) != want || status.Code(unary) != want {
			t.Errorf("%q: got %v and %v", header, streamed, unary)
		}
	}
}

func TestListenNeedsATokenBeyondLoopback(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0"} {
		if _, err := Listen(address, Options{}); err == nil || !strings.Contains(err.Error(), "token") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

func TestEndedSessionIsNotSilentlyReplaced(t *testing.T) {
	for name, options := range map[string]Options{"released": {}, "idle": {IdleTimeout: 10 * time.Millisecond}} {
		c := start(t, options)
		request := &pb.InterruptRequest{SessionId: c.session, InterruptType: pb.InterruptRequest_INTERRUPT_TYPE_ALL}
		request.ClientObservedServerSideSessionId = &must(c.Interrupt(t.Context(), request)).ServerSideSessionId
		if name == "released" {
			must(c.ReleaseSession(t.Context(), &pb.ReleaseSessionRequest{SessionId: c.session}))
		}
		eventually(t, "the session is "+name, func() bool { return c.server.sessions.find(request) == nil })
		_, err := c.Interrupt(t.Context(), request)
		c.expect("INVALID_HANDLE.SESSION_CHANGED", err)
	}
}

func TestDrainingEndsWhenTheLastResultIsReleased(t *testing.T) {
	c := start(t, Options{})
	request := c.request(root(sqlRelation("SELECT 1")))
	must(drain(c.open(t.Context(), request)))
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if c.server.Drain(brief); brief.Err() == nil {
		t.Error("it did not wait for the result")
	}
	must(c.ReleaseExecute(t.Context(), &pb.ReleaseExecuteRequest{
		SessionId: c.session, OperationId: request.GetOperationId(),
		Release: &pb.ReleaseExecuteRequest_ReleaseAll_{ReleaseAll: &pb.ReleaseExecuteRequest_ReleaseAll{}},
	}))
	long, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if c.server.Drain(long); long.Err() != nil {
		t.Error("it waited with no result left")
	}
}
