package flow

import (
	"encoding/json"
	"reflect"
	"strings"
)

// object is a part of a JSON Schema, whose keywords are too many for a struct to pay.
type object map[string]any

// Schema returns the JSON Schema (draft 7) of workflow files that use these kinds.
func (ks *Kinds) Schema() ([]byte, error) {
	name := object{"type": "string"}
	var byKind []object
	for _, use := range ks.Names() {
		k := ks.byName[use]
		d, err := ks.Describe(use)
		if err != nil {
			return nil, err
		}
		inputs, with, sweep := object{}, object{}, object{"together": object{"type": "object"}}
		for i, in := range k.inputs {
			schema := object{"type": "string", "description": d.Inputs[i].Type}
			if inputs[in.Key] = schema; in.gathers {
				schema["type"], schema["items"] = []string{"string", "array"}, name
			}
		}
		for i, p := range k.params {
			schema := p.schema(p.Type)
			sweep[p.Key] = object{"anyOf": []object{{"type": "array", "items": p.schema(p.Type)}, {"$ref": "#/definitions/range"}}}
			if with[p.Key], schema["description"] = schema, d.Params[i].Comment; p.initial != nil {
				var initial any
				_ = p.initial.Decode(&initial) // it was read once already
				schema["default"] = initial
			}
		}
		byKind = append(byKind, object{
			"if":   object{"properties": object{"use": object{"const": use}}, "required": []string{"use"}},
			"then": object{"description": k.Summary, "properties": object{"in": closed(inputs), "with": closed(with), "sweep": closed(sweep)}},
		})
	}
	resources := object{"$ref": "#/definitions/resources"}
	step := closed(object{"use": object{"enum": ks.Names()}, "in": object{}, "with": object{}, "sweep": object{}, "resources": resources})
	step["required"], step["allOf"] = []string{"use"}, byKind
	amount := object{"type": "number"}
	root := closed(object{"name": name, "description": name, "resources": resources, "steps": object{"type": "object", "additionalProperties": step}})
	root["$schema"], root["title"], root["required"] = "http://json-schema.org/draft-07/schema#", "laseflow workflow", []string{"steps"}
	root["patternProperties"] = object{"^x-": object{}}
	root["definitions"] = object{"resources": resourcesSchema(), "range": closed(object{
		"from": amount, "to": amount, "step": amount, "count": object{"type": "integer"}, "spacing": object{"enum": []string{"linear", "log"}}, "same_as": name,
	})}
	return json.MarshalIndent(root, "", "  ")
}

func closed(properties object) object {
	return object{"type": "object", "properties": properties, "additionalProperties": false}
}

func (p *param) schema(t reflect.Type) object {
	schema := object{}
	switch f := formOf(t); f {
	case list:
		schema["anyOf"] = []object{p.schema(t.Elem()), {"type": "array", "items": p.schema(t.Elem())}}
	case boolean:
		schema["type"] = "boolean"
	case text, file:
		if schema["type"] = []string{"string", "number"}; len(p.choices) > 0 {
			schema["examples"] = p.choices
			schema["pattern"] = "^(" + strings.Join(p.choices, "|") + ")$"
		}
	case whole, number:
		schema["type"] = map[form]string{whole: "integer", number: "number"}[f]
		for _, b := range p.bounds {
			schema[b.schema] = b.limit
		}
	}
	return schema
}
