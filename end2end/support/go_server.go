// A dead-letter API on Go's standard library. As is usual there, an empty list is null, and payloads are base64.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"
)

type Message struct {
	ID       int       `json:"id"`
	Error    string    `json:"error"`
	Body     []byte    `json:"body"`
	FailedAt time.Time `json:"failed_at"`
}

func main() {
	var dead []Message
	var replayed []int
	var lock sync.Mutex
	count, _ := strconv.Atoi(os.Getenv("COUNT"))
	for n := 1; n <= count; n++ {
		failure := fmt.Sprintf("dial tcp 10.0.0.%d:5432: i/o timeout", n)
		if n%10 == 0 {
			failure = "json: cannot unmarshal string into Go value of type int"
		}
		dead = append(dead, Message{n, failure, fmt.Appendf(nil, `{"order":%d}`, n), time.Now()})
	}

	// An answer of nil is a 404.
	handle := func(pattern string, answer func(*http.Request) any) {
		http.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			lock.Lock()
			defer lock.Unlock()
			if user, password, _ := r.BasicAuth(); user != "sam" || password != "pässword" {
				http.Error(w, "unauthorized", http.StatusUnauthorized)
			} else if reply := answer(r); reply == nil {
				http.NotFound(w, r)
			} else {
				json.NewEncoder(w).Encode(reply)
			}
		})
	}
	withMessage := func(pattern string, act func(position int)) {
		handle(pattern, func(r *http.Request) any {
			position := slices.IndexFunc(dead, func(m Message) bool { return strconv.Itoa(m.ID) == r.PathValue("id") })
			if position < 0 {
				return nil
			}
			message := dead[position]
			act(position)
			return message
		})
	}
	remove := func(position int) { dead = slices.Delete(dead, position, position+1) }

	handle("GET /dead", func(r *http.Request) any {
		page, _ := strconv.Atoi(r.FormValue("page"))
		var items []Message
		items = append(items, dead[min(page*50, len(dead)):min(page*50+50, len(dead))]...)
		return map[string]any{"items": items}
	})
	handle("GET /state", func(*http.Request) any { return map[string]any{"dead": len(dead), "replayed": replayed} })
	withMessage("GET /dead/{id}", func(int) {})
	withMessage("DELETE /dead/{id}", remove)
	withMessage("POST /dead/{id}/replay", func(position int) {
		replayed = append(replayed, dead[position].ID)
		remove(position)
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
