//! Gauges, probes and the HTTP API.
