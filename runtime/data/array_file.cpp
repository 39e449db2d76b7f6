#include "tilevm/runtime/data/array_file.hpp"

#include "tilevm/runtime/data/csv.hpp"
#include "tilevm/runtime/data/npy.hpp"
#include "tilevm/support/files.hpp"

namespace tilevm {

ShapedArray read_array(const std::string& path) {
  return has_ending(path, ".csv") ? read_csv(path) : read_npy(path);
}

void write_array(const std::string& path, const ShapedArray& contents) {
  if (has_ending(path, ".csv"))
    write_csv(path, contents);
  else
    write_npy(path, contents);
}

ElementType type_shown_by(const ShapedArray& file) {
  if (!file.is_from_text) return file.values.type;
  return {file.has_decimals ? ElementType::Kind::floating : ElementType::Kind::signed_integer, 4};
}

void refuse_possible_heading(const ShapedArray& file, const std::string& path) {
  if (!file.opens_with_column_numbers) return;
  throw Error(
      Diagnostic::error({path, 1}, "this row could be values, or pandas' heading for unnamed columns")
          .help("if it is a heading, give pandas header=False. If not, put a line with a # above it"));
}

}  // namespace tilevm
