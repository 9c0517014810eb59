package text

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/gerun/gerun/text/internal/chat"
)

// Message is one turn of a conversation. The usual roles are "system", "user" and "assistant".
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// chatTemplate compiles at its first use, so that a faulty template hinders nothing else.
type chatTemplate func() (*chat.Template, error)

func (f *folder) loadChatTemplate(source templateSource) (chatTemplate, error) {
	if name := "chat_template.jinja"; f.has(name) {
		content, err := f.read(name)
		if err != nil {
			return nil, err
		}
		source = templateSource(content)
	}
	if source == "" {
		return nil, nil
	}
	return sync.OnceValues(func() (*chat.Template, error) { return chat.Compile(string(source)) }), nil
}

// EncodeChat puts a conversation through the model's chat template, ready for the assistant's reply.
// As in transformers, a special token that is spelled out in a message becomes that token.
func (t *Tokenizer) EncodeChat(messages []Message) (Encoding, error) {
	if t.chat == nil {
		return Encoding{}, badInput(errors.New("the model has no chat template, so it takes a plain text and no messages"))
	}
	if len(messages) == 0 {
		return Encoding{}, badInput(errors.New("there are no messages"))
	}
	template, err := t.chat()
	if err != nil {
		return Encoding{}, fmt.Errorf("chat template: %w", err)
	}
	turns := make([]chat.Message, len(messages))
	for i, message := range messages {
		if message.Role == "" {
			return Encoding{}, badInput(fmt.Errorf("message %d has no role", i+1))
		}
		turns[i] = chat.Message(message)
	}
	prompt, err := template.Render(turns, t.config.namedTokens())
	if err != nil {
		return Encoding{}, badInput(fmt.Errorf("chat template: %w", err))
	}
	return t.Encode(prompt, NoSpecialTokens())
}

// tokenizerConfig is tokenizer_config.json.
type tokenizerConfig struct {
	BOS          tokenName      `json:"bos_token"`
	EOS          tokenName      `json:"eos_token"`
	Unknown      tokenName      `json:"unk_token"`
	Pad          tokenName      `json:"pad_token"`
	Sep          tokenName      `json:"sep_token"`
	CLS          tokenName      `json:"cls_token"`
	Mask         tokenName      `json:"mask_token"`
	PaddingSide  string         `json:"padding_side"`
	MaxLength    float64        `json:"model_max_length"` // 1e30 where there is none
	ChatTemplate templateSource `json:"chat_template"`
}

func (c *tokenizerConfig) namedTokens() map[string]string {
	tokens := map[string]string{}
	for name, token := range map[string]tokenName{"bos": c.BOS, "eos": c.EOS, "unk": c.Unknown, "pad": c.Pad, "sep": c.Sep, "cls": c.CLS, "mask": c.Mask} {
		if token != "" {
			tokens[name+"_token"] = string(token)
		}
	}
	return tokens
}

// tokenName is a string in the file, or an object with that content.
type tokenName string

func (n *tokenName) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, &struct{ Content *string }{(*string)(n)})
	}
	return json.Unmarshal(data, (*string)(n))
}

// templateSource is a string in the file, or the default one in a list of named templates.
type templateSource string

func (s *templateSource) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) {
		return json.Unmarshal(data, (*string)(s))
	}
	var templates []struct{ Name, Template string }
	err := json.Unmarshal(data, &templates)
	for _, each := range templates {
		if each.Name == "default" {
			*s = templateSource(each.Template)
		}
	}
	return err
}
