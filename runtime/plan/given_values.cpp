#include "tilevm/runtime/plan/given_values.hpp"

#include <algorithm>

#include "tilevm/runtime/data/array_file.hpp"
#include "tilevm/runtime/grid/domain_shape.hpp"

namespace tilevm {

GivenValues::GivenValues(Buffers& buffers, const DataSpec& spec, Role role)
    : buffers_(buffers),
      spec_(spec),
      role_(role),
      buffer_(buffers.named(spec.name, spec.where)),
      cores_(buffers.cores_with(buffer_)) {
  if (!spec.file.empty()) file_ = read_array(spec.file);
  if (spec.count) stated_count_ = spec.count->evaluate_whole(buffers, 0, most_buffer_elements);
  type_ = spec.type.value_or(buffer_.type_is_guessed ? guess_type() : buffer_.type);
  if (buffer_.spread)
    buffers.values_per_point =
        std::max<std::int64_t>(buffer_.spread->size() / type_.bytes / buffers.grid()->grid.points(), 1);
}

GivenValues::~GivenValues() { buffers_.values_per_point = 0; }

ElementType GivenValues::guess_type() {
  // Whole numbers in text show no width, so the buffer's own guess stands.
  if (file_) return file_->is_from_text && !file_->has_decimals ? buffer_.type : type_shown_by(*file_);
  const auto is_real = [&](const Formula& formula) { return formula.evaluate(buffers_).is_real; };
  return std::ranges::any_of(spec_.list, is_real) ? ElementType{ElementType::Kind::floating, 4}
                                                  : buffer_.type;
}

Placement GivenValues::begin_core(std::uint32_t core) {
  buffers_.core = core;
  Placement place = *buffers_.locate(buffer_, core);
  // A symbol such as the start of a heap has no size, and takes any number of values.
  const bool has_size = place.size != 0 || buffer_.count;
  const std::size_t room = place.size / type_.bytes;
  const bool is_listed = file_ || !spec_.list.empty();
  if (!is_listed && !has_size && !stated_count_)
    fail(spec_.where, "'{}' has no size of its own, so it needs a count", spec_.name);

  const std::size_t count = is_listed ? values_for_each_core(room) : stated_count_.value_or(room);
  // Each core gets its own part of the values, and not all of them.
  const bool is_dealt_out = is_listed && count != listed_count();
  if (file_) check_shape(is_dealt_out, room);
  if (has_size && count > room)
    fail(spec_.where, "{} values are too many for '{}', which holds {} of {}{}", count, spec_.name, room,
         type_.name(), cores_.size() > 1 ? fmt::format(" on each of {} cores", cores_.size()) : "");
  if (is_listed) check_length(count, room);
  if (file_ && !stated_count_ && count != room) refuse_possible_heading(*file_, spec_.file);
  first_ = is_dealt_out ? count * (std::ranges::lower_bound(cores_, core) - cores_.begin()) : 0;
  place.size = count * type_.bytes;
  return place;
}

std::size_t GivenValues::values_for_each_core(std::size_t room) const {
  const std::size_t listed = listed_count();
  const std::size_t wanted = stated_count_.value_or(room);
  if (listed == wanted * cores_.size()) return wanted;
  // Rows that each fit a core, but not all together, can only be meant one for each.
  if (!stated_count_ && room != 0 && listed > room && has_row_for_each_core()) return listed / cores_.size();
  return listed;
}

void GivenValues::check_length(std::size_t count, std::size_t room) const {
  if (stated_count_) {
    if (count != *stated_count_)
      fail(spec_.where, "'{}' has a count of {}, but {} values are given", spec_.name, *stated_count_, count);
  } else if (count < room && buffer_.spread) {
    fail(spec_.where, "'{}' has {} values over the domain, but {} are given", spec_.name, room, count);
  } else if (count < room && role_ == Role::expected) {
    throw Error(Diagnostic::error(spec_.where, "'{}' has {} values, but only {} are expected of it",
                                  spec_.name, room, count)
                    .help("to check only the first {0}, add `count = {0}`", count));
  }
}

// Whether the file's first axes are the cores, as when --dump writes the values of several.
bool GivenValues::has_row_for_each_core() const {
  if (!file_ || cores_.size() < 2 || file_->shape.size() < 2) return false;
  const ShapeView shape = file_->shape;
  return shape[0] == cores_.size() || (shape.size() > 2 && shape[0] * shape[1] == cores_.size());
}

// Refuses a file whose shape shows that its values would land in the wrong places, and warns if they only
// might.
void GivenValues::check_shape(bool is_dealt_out, std::size_t room) {
  const Shape& shape = file_->shape;
  const SourceLocation where{spec_.file};
  if (buffer_.spread) return check_shape_over_domain();

  // Cores' programs may declare the array differently, and the shape is that of the first.
  const bool is_as_declared =
      element_count(buffer_.declared_shape) == room && type_.bytes == buffer_.type.bytes;
  const ShapeView declared = is_as_declared ? buffer_.declared_shape : ShapeView();
  if (!is_dealt_out) {
    check_rows(spec_.name, shape, declared, where);
    if (has_row_for_each_core() && !stated_count_ && declared.size() != shape.size())
      warning_ =
          Diagnostic::warning(
              where, "each of the {} cores gets the whole array of shape {} as '{}', and not one row of it",
              cores_.size(), format_shape(shape), spec_.name)
              .help("for a row each, give the buffer `count = {}` in run.toml. A flat array gets no warning",
                    listed_count() / cores_.size());
    return;
  }

  const std::optional<Shape> part = shape_of_part(shape, cores_.size());
  if (!part)
    throw Error(
        Diagnostic::error(where,
                          "the array for '{}' has shape {}, whose rows cannot be shared among {} cores",
                          spec_.name, format_shape(shape), cores_.size())
            .help("the cores are the first axis. Flatten the array if its values are in the cores' order"));
  check_rows(spec_.name, *part, declared, where);
  // Only a warning, since a flat variable may well hold some rows of a narrow matrix.
  const bool has_column_for_each_core =
      shape.size() == 2 && shape[1] == cores_.size() && shape[0] != cores_.size() && shape[0] > 1;
  if (has_column_for_each_core && declared.size() < 2)
    warning_ =
        Diagnostic::warning(
            where, "the array of shape {} for '{}' is shared among {} cores by rows, and not by columns",
            format_shape(shape), spec_.name, cores_.size())
            .help("for a column each, transpose it. A flat array gets no warning");
  const Machine& machine = buffers_.machine();
  const std::size_t width = machine.width();
  const std::size_t height = machine.core_count() / width;
  const bool is_transposed = height > 1 && width > 1 && height != width && shape.size() > 1 &&
                             shape[0] == width && shape[1] == height &&
                             (shape.size() > 2 || element_count(shape) == cores_.size());
  if (is_transposed)
    fail(where,
         "the array for '{}' has shape {}, and must begin with the height and then the width: {} and {}",
         spec_.name, format_shape(shape), height, width);
}

void GivenValues::check_shape_over_domain() const {
  const Grid& grid = buffers_.grid()->grid;
  const std::size_t values = listed_count();
  // A count that is no multiple of the points asks for only the start of the array, which need not have the
  // domain's shape.
  if (stated_count_ && *stated_count_ % grid.points() != 0) return;
  // Text has only rows and columns, so its rows may stand for several axes together.
  if (file_->is_from_text && file_->shape.size() == 2 && values % grid.points() == 0) {
    std::size_t rows = 1;
    for (const std::size_t extent : shape_over_domain(grid, values))
      if ((rows *= extent) == file_->shape[0]) return;
  }
  check_covers_domain(spec_.name, file_->shape, grid, {spec_.file});
}

std::optional<Number> GivenValues::at(std::size_t index) {
  buffers_.index = static_cast<std::int64_t>(index);
  if (!buffers_.allows(spec_.mask)) return std::nullopt;
  if (file_) return checked(file_->values[first_ + index], type_, {spec_.file});
  const Formula& formula = spec_.formula ? *spec_.formula : spec_.list[first_ + index];
  return checked(formula.evaluate(buffers_), type_, formula.where());
}

// As in C and in the library, an array of integers may have the other sign than a variable of the same width.
bool GivenValues::ignores_sign() const {
  if (role_ == Role::expected || (buffer_.type_is_guessed && !spec_.type)) return true;
  if (!file_) return spec_.ignores_sign;
  const ElementType own = file_->values.type;
  return !file_->is_from_text && own.kind != ElementType::Kind::floating && own.bytes == type_.bytes;
}

Number GivenValues::checked(Number value, ElementType type, const SourceLocation& where) const {
  // An expected float is rounded as the machine would round it, to infinity if need be.
  const bool is_float = type.kind == ElementType::Kind::floating;
  if (role_ == Role::expected && is_float) return value;
  if (ignores_sign() ? fits_ignoring_sign(type, value) : fits(type, value)) return value;
  const std::string shown = format_element(file_ ? file_->values.type : ElementType{.bytes = 8}, value);
  throw Error(Diagnostic::error(where, "{}[{}] is {}, which cannot hold {}", spec_.name, buffers_.index,
                                type.name(), shown)
                  .help("state another type, or {} with {}(...) in a formula",
                        is_float ? "round the value" : "wrap the value round", type.name()));
}

}  // namespace tilevm
