package plan

import (
	"fmt"
	"strings"
)

// String lists each stream's tasks.
func (p *Plan) String() string {
	var text strings.Builder
	for _, stream := range p.Streams {
		fmt.Fprintf(&text, "stream %q (%s)\n", stream.Name, stream.Kind)
		for i := range stream.Tasks {
			fmt.Fprintf(&text, "%5d %s\n", i, p.describe(&stream.Tasks[i]))
		}
	}
	return text.String()
}

func (p *Plan) describe(task *Task) string {
	text := task.Kind.String()
	switch task.Kind {
	case Signal:
		return fmt.Sprintf("%s %q to %q", text, p.Events[task.Index].Name, p.Streams[p.Events[task.Index].To].Name)
	case Wait:
		return fmt.Sprintf("%s %q from %q", text, p.Events[task.Index].Name, p.Streams[p.Events[task.Index].From].Name)
	case Skip, BeginLoop, EndLoop:
		text += fmt.Sprintf(", jumping to %d", task.Target)
		for _, event := range task.Activates {
			text += fmt.Sprintf(", activating %q", p.Streams[p.Events[event].To].Name)
		}
		return text
	case Contribute:
		return fmt.Sprintf("%s to %q on %q", text, task.Node.Name, p.Streams[p.Joins[task.Index].Stream].Name)
	case Activate, Select:
		for _, merge := range task.Merges {
			text += fmt.Sprintf(" %q", merge.Node.Name)
		}
		return text
	default:
		return fmt.Sprintf("%s %q (%s)", text, task.Node.Name, task.Node.Op)
	}
}
