package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/kilnsql/kiln/internal/engine"
	"github.com/kilnsql/kiln/internal/loopback"
	"github.com/kilnsql/kiln/internal/sparkerr"
)

type metrics struct {
	registry   *prometheus.Registry
	operations *prometheus.HistogramVec
}

func newMetrics(e *engine.Engine, s *sessions) *metrics {
	m := &metrics{prometheus.NewRegistry(), prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "kiln_operation_seconds", Help: "The time of finished queries and commands.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 12),
	}, []string{"outcome"})}
	gauge := func(name, help string, value func() int64) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(value()) })
	}
	liveHeap := collectors.WithGoCollectorRuntimeMetrics(collectors.GoRuntimeMetricsRule{Matcher: regexp.MustCompile("^/gc/heap/live:")})
	m.registry.MustRegister(
		m.operations, collectors.NewGoCollector(liveHeap), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		gauge("kiln_sessions", "Open sessions.", func() int64 { return int64(s.count()) }),
		gauge("kiln_operations", "Operations that run, or whose results are not released.", func() int64 { return int64(s.operations()) }),
		gauge("kiln_memory_used_bytes", "What queries and caches hold.", e.Memory().Used),
		gauge("kiln_memory_limit_bytes", "The memory limit.", e.Memory().Limit),
	)
	return m
}

// record logs no SQL and no message, since either may hold a secret or a user's data.
func (h *handler) record(op *operation, took time.Duration, err error) {
	outcome, details := "ok", []any{"session", op.session.id, "operation", op.id, "seconds", took.Seconds()}
	if errors.Is(err, errCanceled) || errors.Is(err, context.Canceled) {
		outcome = "canceled"
	} else if err != nil {
		outcome, details = "failed", append(details, "condition", sparkerr.From(err).Condition)
	}
	h.metrics.operations.WithLabelValues(outcome).Observe(took.Seconds())
	h.options.Logger.Info("operation "+outcome, details...)
}

// Monitor serves /healthz and /metrics to those who have the token. A probe from this machine needs none.
func (s *Server) Monitor() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{}))
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if s.draining.Load() {
			http.Error(w, "stopping", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/healthz" && loopback.Is(r.RemoteAddr) || s.allows(r.Header.Values("Authorization")) {
			routes.ServeHTTP(w, r)
		} else {
			http.Error(w, "The token is missing or wrong.", http.StatusUnauthorized)
		}
	})
}
