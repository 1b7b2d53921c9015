package probe

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
	"sync"
)

// MaxMessage is the size of the largest message that [Messages] reads, not counting most of its long strings.
const MaxMessage = 24 << 20

var (
	errHugeMessage = errors.New("it has a message of more than 24 MiB, which is too large to read")
	errDamaged     = errors.New("a result or a message about a refused call is damaged, or has an unknown form; " +
		"keep stderr in a file of its own, and update claude-preflight if Claude Code is new")
)

// Messages reads claude's output in any JSON form: a message on each line, one array, or either of them indented.
// It is for finding what went wrong: it skips other text, may skip partial messages and the results of calls that ran,
// and cuts each string at 1 KiB. It reads only a little ahead. An error ends the sequence.
func Messages(r io.Reader) iter.Seq2[*Message, error] {
	// Parsing takes longer than reading, so the other cores parse a few batches ahead.
	const ahead = 4
	return func(yield func(*Message, error) bool) {
		objects := objectReader{r: r}
		var queue []*batch
		hasEnded := false
		for {
			for !hasEnded && len(queue) < ahead && !isLarge(queue) {
				next := readBatch(&objects)
				hasEnded = next.err != nil
				next.parsed.Go(next.parse)
				queue = append(queue, next)
			}
			first := queue[0]
			queue = slices.Delete(queue, 0, 1)
			first.parsed.Wait()
			for i := range first.messages {
				if !yield(&first.messages[i], nil) {
					return
				}
			}
			if first.err != nil {
				if !errors.Is(first.err, io.EOF) {
					yield(nil, first.err)
				}
				return
			}
		}
	}
}

// batch is some objects in a row, and the error that came after them.
type batch struct {
	texts    [][]byte
	size     int
	messages []Message
	err      error
	parsed   sync.WaitGroup
}

const (
	batchBytes    = 64 << 10
	batchMessages = 128
)

func isLarge(queue []*batch) bool { return len(queue) > 0 && queue[len(queue)-1].size > 16*batchBytes }

func readBatch(objects *objectReader) *batch {
	b := &batch{}
	for b.size < batchBytes && len(b.texts) < batchMessages {
		text, err := objects.next()
		if err != nil {
			b.err = err
			break
		}
		if !isIdle(text) {
			b.texts = append(b.texts, bytes.Clone(text))
			b.size += len(text)
		}
	}
	return b
}

// isIdle spots the bulk of a long output, which says nothing that went wrong. It knows only claude's own spacing.
func isIdle(text []byte) bool {
	has := func(part string) bool { return bytes.Contains(text, []byte(part)) }
	starts := func(part string) bool { return bytes.HasPrefix(text, []byte(part)) }
	if starts(`{"type":"user","message":`) {
		return has(`"tool_result"`) && !has(`"is_error":true`) && !has(`"non_execution_kind"`) && !has(`"toolDenialKind"`)
	}
	return starts(`{"type":"stream_event"`) || starts(`{"type":"api-request`)
}

func (b *batch) parse() {
	b.messages = make([]Message, len(b.texts))
	parsed := 0
	for _, text := range b.texts {
		err := b.messages[parsed].parse(text)
		if err == nil {
			parsed++
		} else if mentionsRefusal(text) {
			b.err = errDamaged
			break
		}
	}
	b.messages = b.messages[:parsed]
}

// mentionsRefusal is true if skipping this text, which cannot be parsed, could hide a refusal.
// A result has its duration near its start, so that one is known even if it was cut off.
func mentionsRefusal(text []byte) bool {
	keys := []string{`"duration_api_ms"`, `"permission_denials"`, `"non_execution_kind"`, `"toolDenialKind"`}
	return slices.ContainsFunc(keys, func(key string) bool { return bytes.Contains(text, []byte(key)) })
}
