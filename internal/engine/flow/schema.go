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
			schema := orShared(p.schema(p.Type))
			sweep[p.Key] = orShared(object{"type": "array", "items": orShared(p.schema(p.Type))}, object{"$ref": "#/definitions/range"})
			if with[p.Key], schema["description"] = schema, d.Params[i].Comment; p.initial != nil {
				var initial any
				_ = p.initial.Decode(&initial) // it was read once already
				schema["default"] = initial
			}
		}
		swept := closed(sweep)
		if k.gathers() {
			swept["additionalProperties"] = closed(object{"same_as": name})
		}
		wired, given := closed(inputs), closed(with)
		if k.runsProgram() {
			wired["additionalProperties"] = object{"type": []string{"string", "array"}, "items": name}
			entries := object{`^params\.`: object{}}
			given["patternProperties"] = entries
			swept["patternProperties"] = entries
		}
		byKind = append(byKind, object{
			"if":   object{"properties": object{"use": object{"const": use}}, "required": []string{"use"}},
			"then": object{"description": k.Summary, "properties": object{"in": wired, "with": given, "sweep": swept}},
		})
	}
	resources := object{"$ref": "#/definitions/resources"}
	step := closed(object{"use": orShared(object{"enum": ks.Names()}), "in": object{}, "with": object{}, "sweep": object{}, "resources": resources, "description": name})
	step["required"], step["allOf"] = []string{"use"}, byKind
	amount, mapping := orShared(object{"type": "number"}), object{"type": "object"}
	include := closed(object{"file": name, "in": mapping, "with": mapping})
	include["required"] = []string{"file"}
	names := object{"type": []string{"string", "array"}, "items": name}
	headline := closed(object{"text": name, "show": names, "metrics": names, "compare": object{"type": "object", "additionalProperties": names}})
	root := closed(object{
		"name": name, "title": name, "description": name, "credits": names, "resources": resources,
		"results": object{"type": "object", "additionalProperties": object{"anyOf": []object{names, headline}}, "description": "The main results, by heading, which open the report."},
		"params":  object{"type": "object", "description": "Values that steps share as $NAME, and that --set params.NAME= reaches."},
		"inputs":  object{"type": []string{"string", "array"}, "items": name, "description": "The steps that this block is given by the workflow that includes it."},
		"include": object{"type": "object", "additionalProperties": object{"anyOf": []object{name, include}}},
		"steps":   object{"type": "object", "additionalProperties": step},
	})
	root["$schema"], root["title"] = "http://json-schema.org/draft-07/schema#", "laseflow workflow"
	root["anyOf"] = []object{{"required": []string{"steps"}}, {"required": []string{"include"}}}
	root["patternProperties"] = object{"^x-": object{}}
	root["definitions"] = object{"resources": resourcesSchema(), "shared": object{"type": "string", "pattern": `^\$[^$]|\$\{.+\}`}, "range": closed(object{
		"from": amount, "to": amount, "step": amount, "count": orShared(object{"type": "integer"}), "spacing": object{"enum": []string{"linear", "log"}}, "same_as": name,
	})}
	return json.MarshalIndent(root, "", "  ")
}

// orShared allows any of the forms, or a reference to a param.
func orShared(forms ...object) object {
	return object{"anyOf": append(forms, object{"$ref": "#/definitions/shared"})}
}

func closed(properties object) object {
	return object{"type": "object", "properties": properties, "additionalProperties": false}
}

func (p *param) schema(t reflect.Type) object {
	schema := object{}
	switch f := formOf(t); f {
	case list:
		schema["anyOf"] = []object{p.schema(t.Elem()), {"type": "array", "items": orShared(p.schema(t.Elem()))}}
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
