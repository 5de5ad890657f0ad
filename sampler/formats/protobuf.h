// protobuf.h: declares Protocol Buffers messages to protobuf-c, so that building needs no code generator.
//
// A message is a macro that calls F(M, number, shape, type, name) for each field, in the order of the numbers:
//   ONE     a number or a text; 0 is not written
//   MANY    a list, as the members `name` and `name_count`
//   PACKED  likewise, of numbers that are written in one piece
//   PARTS   likewise, of pointers to messages; `type` is their struct. A single message is declared so too, since
//           protobuf-c takes quadratic time to merge one that a damaged file repeats
#pragma once

#include <protobuf-c/protobuf-c.h>

// For a header: the struct and its descriptor. Set `base.descriptor` in a message that is to be written.
#define PROTOBUF_DECLARE(message, FIELDS) \
	struct message { \
		ProtobufCMessage base; \
		FIELDS(PROTOBUF_MEMBER, message) \
	}; \
	extern const ProtobufCMessageDescriptor message##_descriptor

// For one source file. Each field is a range of numbers by itself.
#define PROTOBUF_DEFINE(message, FIELDS) \
	enum { FIELDS(PROTOBUF_INDEX, message) message##_field_count }; \
	const ProtobufCMessageDescriptor message##_descriptor = { \
		.magic = PROTOBUF_C__MESSAGE_DESCRIPTOR_MAGIC, \
		.name = #message, \
		.sizeof_message = sizeof(struct message), \
		.n_fields = message##_field_count, \
		.fields = (const ProtobufCFieldDescriptor[]){ FIELDS(PROTOBUF_FIELD, message) }, \
		.n_field_ranges = message##_field_count, \
		.field_ranges = \
			(const ProtobufCIntRange[]){ FIELDS(PROTOBUF_RANGE, message){ 0, message##_field_count } }, \
	}

// Initializes a field of the shape PARTS with one message.
#define PROTOBUF_PART(name, message) .name = (typeof(message)[]){ message }, .name##_count = 1

// NOLINTBEGIN(bugprone-macro-parentheses)
#define PROTOBUF_TYPE_OF_BOOL protobuf_c_boolean
#define PROTOBUF_TYPE_OF_UINT32 uint32_t
#define PROTOBUF_TYPE_OF_INT64 int64_t
#define PROTOBUF_TYPE_OF_UINT64 uint64_t
#define PROTOBUF_TYPE_OF_DOUBLE double
#define PROTOBUF_TYPE_OF_STRING char *

#define PROTOBUF_MEMBER(message, number, shape, type, name) PROTOBUF_MEMBER_##shape(type, name)
#define PROTOBUF_MEMBER_ONE(type, name) PROTOBUF_TYPE_OF_##type name;
#define PROTOBUF_MEMBER_MANY(type, name) \
	PROTOBUF_TYPE_OF_##type *name; \
	size_t name##_count;
#define PROTOBUF_MEMBER_PACKED PROTOBUF_MEMBER_MANY
#define PROTOBUF_MEMBER_PARTS(type, name) \
	struct type **name; \
	size_t name##_count;

#define PROTOBUF_INDEX(message, number, shape, type, name) message##_index_of_##name,
#define PROTOBUF_RANGE(message, number, shape, type, name) { number, message##_index_of_##name },
#define PROTOBUF_FIELD(message, number, shape, kind, member) \
	{ .name = #member, \
	  .id = number, \
	  .offset = offsetof(struct message, member), \
	  PROTOBUF_FIELD_##shape(message, kind, member) },
#define PROTOBUF_FIELD_ONE(message, kind, member) .label = PROTOBUF_C_LABEL_NONE, .type = PROTOBUF_C_TYPE_##kind
#define PROTOBUF_FIELD_MANY(message, kind, member) \
	.label = PROTOBUF_C_LABEL_REPEATED, .type = PROTOBUF_C_TYPE_##kind, \
	.quantifier_offset = offsetof(struct message, member##_count)
#define PROTOBUF_FIELD_PACKED(message, kind, member) \
	PROTOBUF_FIELD_MANY(message, kind, member), .flags = PROTOBUF_C_FIELD_FLAG_PACKED
#define PROTOBUF_FIELD_PARTS(message, kind, member) \
	PROTOBUF_FIELD_MANY(message, MESSAGE, member), .descriptor = &kind##_descriptor
// NOLINTEND(bugprone-macro-parentheses)
