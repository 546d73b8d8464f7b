package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

const kubeletPort = 10250

// logServer is the part of the kubelet's API from which the API server reads pod logs. The tests of
// mirrors look there for the mirrored request.
type logServer struct {
	pods sync.Map // From "namespace/name" to *podLog.
}

func (s *logServer) create(key string) *podLog {
	output := &podLog{}
	s.pods.Store(key, output)
	return output
}

func (s *logServer) remove(key string) {
	s.pods.Delete(key)
}

func (s *logServer) serve(ctx context.Context, certificate, key string) error {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", s.sendLog)
	server := &http.Server{Addr: fmt.Sprintf("%s:%d", nodeAddress, kubeletPort), Handler: routes}
	context.AfterFunc(ctx, func() { server.Close() })
	return fmt.Errorf("serving pod logs: %w", server.ListenAndServeTLS(certificate, key))
}

func (s *logServer) sendLog(response http.ResponseWriter, request *http.Request) {
	output, exists := s.pods.Load(request.PathValue("namespace") + "/" + request.PathValue("pod"))
	if !exists {
		http.NotFound(response, request)
		return
	}
	var since time.Time
	if text := request.FormValue("sinceTime"); text != "" {
		if err := since.UnmarshalText([]byte(text)); err != nil {
			http.Error(response, err.Error(), http.StatusBadRequest)
			return
		}
	}
	io.WriteString(response, output.(*podLog).since(since))
}

// podLog keeps a container's output in memory, with the time of each write.
type podLog struct {
	mutex  sync.Mutex
	writes []logWrite
}

type logWrite struct {
	at   time.Time
	text string
}

func (l *podLog) Write(data []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.writes = append(l.writes, logWrite{at: time.Now(), text: string(data)})
	return len(data), nil
}

func (l *podLog) String() string {
	return l.since(time.Time{})
}

func (l *podLog) since(start time.Time) string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	var text strings.Builder
	for _, write := range l.writes {
		if !write.at.Before(start) {
			text.WriteString(write.text)
		}
	}
	return text.String()
}
