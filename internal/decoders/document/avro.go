package document

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"sync"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/decoder"
)

// maxBlock is 64 times the size at which writers end a block.
const maxBlock = 4 << 20

var (
	containerMagic = []byte("Obj\x01")
	singleMagic    = []byte{0xc3, 0x01}
)

type avroSettings struct {
	Settings `mapstructure:",squash"`
	// Schema is JSON text, or the same as YAML. Container files bring their own.
	Schema any `mapstructure:"schema"`
	// SchemaID is the schema's number in a registry, for messages that begin with it.
	SchemaID *uint32 `mapstructure:"schema_id"`
}

type avroDecoder struct {
	*shape
	schemas *sync.Pool // of *meteredSchema; nil without a schema
	prefix  []byte
}

// meteredSchema serves one frame at a time.
type meteredSchema struct {
	*avro.Schema
	budget unpacking
}

func init() {
	decoder.Register("avro", func(s avroSettings) (protocol decoder.Protocol, err error) {
		d := &avroDecoder{}
		if s.Schema != nil {
			schema, err := parseSchema(s.Schema)
			if err != nil {
				return protocol, fmt.Errorf("schema: %w", err)
			}
			d.schemas = &sync.Pool{New: func() any {
				again, _ := parseSchema(s.Schema) // it has parsed before
				return again
			}}
			declared := avroProperties(schema.Schema)
			maps.Copy(declared, s.Properties)
			s.Properties = declared
		}
		if s.SchemaID != nil {
			d.prefix = binary.BigEndian.AppendUint32([]byte{0}, *s.SchemaID)
		}
		if d.shape, err = newShape(s.Settings, "avro"); err != nil {
			return protocol, err
		}
		protocol = d.protocol(func() decoder.Decoder { return d })
		protocol.Split = splitAvro
		return protocol, nil
	})
}

func parseSchema(setting any) (schema *meteredSchema, err error) {
	text, isText := setting.(string)
	if !isText {
		encoded, err := json.Marshal(setting)
		if err != nil {
			return nil, err
		}
		text = string(encoded)
	}
	schema = &meteredSchema{}
	schema.Schema, err = avro.Parse(text, schema.budget.meters()...)
	if err == nil && schema.Root().Type != "record" {
		err = errors.New("it must be a record's")
	}
	return schema, err
}

var avroTypes = map[string]probe.Type{
	"boolean": probe.Boolean, "int": probe.Int, "long": probe.Long, "float": probe.Double, "double": probe.Double,
	"string": probe.String, "enum": probe.String, "bytes": probe.String, "fixed": probe.String,
	"array": probe.List, "map": probe.Map, "record": probe.Map,
	// logical types
	"decimal": probe.Double, "big-decimal": probe.Double, "date": probe.Long, "time-millis": probe.Long,
}

// avroProperties declares the record's fields, but for unions of several types.
func avroProperties(schema *avro.Schema) map[string]probe.Type {
	properties, root := map[string]probe.Type{}, schema.Root()
	for _, field := range root.ExpandReferences().Fields {
		node := field.Type
		if branches := node.Branches; len(branches) == 2 && branches[0].Type == "null" {
			node = branches[1]
		} else if len(branches) == 2 && branches[1].Type == "null" {
			node = branches[0]
		}
		if typ := cmp.Or(avroTypes[node.LogicalType], avroTypes[node.Type]); typ != "" {
			properties[field.Name] = typ
		}
	}
	return properties
}

// splitAvro cuts at lengths of four bytes, as the specification's message framing does.
func splitAvro(data []byte, _ bool) (int, []byte, error) {
	if len(data) < 4 || uint64(len(data)-4) < uint64(binary.BigEndian.Uint32(data)) {
		return 0, nil, nil
	}
	end := 4 + int(binary.BigEndian.Uint32(data))
	return end, data[4:end], nil
}

// Decode implements decoder.Decoder. A bare datum has no checks of its own, so it must fill its frame.
func (d *avroDecoder) Decode(frame []byte, out *decoder.Output) error {
	if bytes.HasPrefix(frame, containerMagic) {
		return d.decodeContainer(frame, out)
	} else if d.schemas == nil {
		return errors.New("this is no Avro container file, and the decoder has no schema")
	}
	datum, ok := bytes.CutPrefix(frame, d.prefix)
	if !ok {
		return fmt.Errorf("the message does not begin with the schema_id, which would be %x", d.prefix)
	}
	schema := d.schemas.Get().(*meteredSchema)
	defer d.schemas.Put(schema)
	schema.budget = maxUnpacked
	var value any
	var rest []byte
	err := errors.ErrUnsupported
	if bytes.HasPrefix(datum, singleMagic) {
		rest, err = schema.DecodeSingleObject(datum, &value)
	}
	if err != nil { // a datum may begin with those bytes too
		rest, err = schema.Decode(datum, &value)
	}
	if err != nil {
		return cmp.Or(schema.budget.spend(0), err) // the library would wrap ours in words that mislead
	} else if len(rest) > 0 {
		return fmt.Errorf("%d bytes follow the record, so it was written with another schema", len(rest))
	}
	return d.emitAvro(value, &schema.budget, out)
}

func (d *avroDecoder) decodeContainer(frame []byte, out *decoder.Output) error {
	budget := unpacking(maxUnpacked)
	file, err := ocf.NewReader(bytes.NewReader(frame), ocf.WithSchemaOpts(budget.meters()...),
		ocf.WithMaxBlockBytes(maxBlock), ocf.WithMaxDecompressedBlockBytes(maxBlock))
	if err != nil {
		return err
	}
	defer file.Close()
	for err == nil {
		var value any
		if err = file.Decode(&value); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = d.emitAvro(value, &budget, out)
		}
	}
	return cmp.Or(budget.spend(0), err)
}

func (d *avroDecoder) emitAvro(value any, budget *unpacking, out *decoder.Output) error {
	plain, err := budget.plain(value, 0)
	if err != nil {
		return err
	}
	r, ok := plain.(record)
	if !ok {
		return errors.New("the file's schema must be a record's")
	}
	return d.emit(r, out)
}
