// Package loopback stands in for the servers that Claude Code talks to: a model that follows a script, and
// MCP servers whose tools do nothing. With them the real claude judges calls without tokens or a network.
package loopback

import (
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
)

// maxRequest bounds the body of one request.
const maxRequest = 64 << 20

// Server has the model and the stubs on one loopback port. As a proxy it refuses everything.
type Server struct {
	// URL is the value for ANTHROPIC_BASE_URL.
	URL  string
	Port uint16

	http     http.Server
	stubs    Stubs
	requests atomic.Int64
	// turn lets one request at a time ask the script.
	turn   sync.Mutex
	script Script
}

// Start starts a server. The caller closes it.
func Start(script Script, stubs Stubs) (*Server, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	address := listener.Addr().(*net.TCPAddr).AddrPort()
	s := &Server{URL: "http://" + address.String(), Port: address.Port(), script: script, stubs: stubs}

	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/messages", s.serveModel)
	routes.HandleFunc("POST /mcp/{name}", s.serveStub)
	s.http.ErrorLog = log.New(io.Discard, "", 0)
	s.http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		if r.Method == http.MethodConnect || r.URL.IsAbs() && r.URL.Host != address.String() {
			http.Error(w, "there is no network here", http.StatusForbidden)
			return
		}
		http.MaxBytesHandler(routes, maxRequest).ServeHTTP(w, r)
	})
	go func() { _ = s.http.Serve(listener) }()
	return s, nil
}

// Requests counts every request of any kind.
func (s *Server) Requests() int { return int(s.requests.Load()) }

// Close ends the server and its connections.
func (s *Server) Close() { _ = s.http.Close() }
