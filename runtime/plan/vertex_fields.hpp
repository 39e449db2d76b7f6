#pragma once

// The fields of a structure, such as an IPU vertex's state, for run.toml and the library alike. A field that
// points at buffers becomes plain numbers, whose formulas pack the addresses.

#include "tilevm/runtime/plan/run_plan.hpp"

namespace tilevm {

// These are Poplar's layouts of pointers and of lists of rows. docs/run-toml.md describes each.
inline constexpr std::string_view pointer_kinds[] = {"ptr",          "span",         "short_span",
                                                     "scaled_ptr32", "scaled_ptr64", "scaled_ptr128"};
inline constexpr std::string_view list_kinds[] = {"delta_list", "delta_n"};

// One entry of a structure as the user wrote it, but not yet checked.
struct FieldSpec {
  struct Value {
    std::string text;
    SourceLocation where;
  };

  // A number's type, or one of the kinds above.
  std::string kind;
  SourceLocation where;
  // The formulas of numbers, the name that a pointer points to, or the names of a list's rows.
  std::vector<Value> values;
  // The structure that a pointer points to, in place of a name.
  std::vector<FieldSpec> fields;
  // A pointer's formulas.
  std::optional<std::string> offset, count;
  // That of the elements in a list's rows.
  std::optional<std::uint32_t> alignment;
};

bool is_pointer_kind(std::string_view kind);
// Whether it is a kind of pointer or of list.
bool points_to_buffers(std::string_view kind);

// Adds the fields to `owner`. A structure within them, or a list's table, is added to `inner` as a buffer of
// its own, with a name such as "owner.2". Throws Error.
void add_fields(BufferSpec& owner, const std::vector<FieldSpec>& fields, std::vector<BufferSpec>& inner);

}  // namespace tilevm
