#include "tilevm/runtime/sdk/poplar/engine/tensor_text.hpp"

#include <cmath>

#include "tilevm/runtime/sdk/poplar/graph/types.hpp"

namespace tilevm::ipu::sdk {
namespace {

using FloatFormat = poplar::PrintTensorFmt::FloatFormat;

// NumPy's rule for when fixed notation would be too long, or lose too many digits.
bool needs_exponents(const Array& values) {
  double largest = 0;
  double smallest = HUGE_VAL;
  for (std::size_t index = 0; index < values.size(); ++index)
    if (const double size = std::abs(values[index].real); size != 0 && std::isfinite(size)) {
      largest = std::max(largest, size);
      smallest = std::min(smallest, size);
    }
  return largest >= 1e8 || smallest < 1e-4 || largest > 1e3 * smallest;
}

class TensorWriter {
 public:
  TensorWriter(Array values, bool is_bool, const poplar::PrintTensorFmt& format)
      : values_(std::move(values)),
        is_bool_(is_bool),
        format_(format),
        is_plain_(format.floatFormat == FloatFormat::None),
        is_summary_(format.summariseThreshold != 0 && values_.size() > format.summariseThreshold),
        has_exponents_(format.floatFormat == FloatFormat::Scientific ||
                       (format.floatFormat == FloatFormat::Auto && needs_exponents(values_))) {}

  // The first pass finds the width of the columns.
  std::string text_after(const std::string& title, Shape shape) {
    for (int pass = 0; pass < 2; ++pass) {
      text_ = title;
      line_start_ = 0;
      write(shape, 0, 0);
    }
    return text_ + '\n';
  }

 private:
  std::string element(std::size_t index) {
    const Number value = values_[index];
    const unsigned decimals = std::max(format_.digits, 1U) - 1;
    std::string text = format_element(values_.type, value);
    if (is_bool_) text = value.integer != 0 ? "true" : "false";
    if (is_plain_) return text;
    if (value.is_real)
      text = has_exponents_ ? fmt::format("{:.{}e}", value.real, decimals)
                            : fmt::format("{:.{}f}", value.real, decimals);
    width_ = std::max(width_, text.size());
    return fmt::format("{:>{}}", text, width_);
  }

  void new_line(std::size_t indent) {
    if (text_.back() == ' ') text_.pop_back();
    line_start_ = text_.size() + 1;
    text_ += '\n' + std::string(indent, ' ');
  }

  void write(Shape shape, std::size_t first, std::size_t depth) {
    if (shape.empty()) {
      text_ += element(first);
      return;
    }
    const bool has_lines = shape.size() > 1 && !is_plain_;
    const std::size_t edge = format_.edgeItems;
    text_ += format_.openBracket;
    for (std::size_t index = 0; index < shape[0]; ++index) {
      if (index != 0) text_ += format_.separator;
      const bool is_full = index != 0 && format_.maxLineWidth != 0 &&
                           text_.size() - line_start_ + width_ >= format_.maxLineWidth;
      if (has_lines || is_full) new_line(depth + 1);
      if (is_summary_ && index == edge && shape[0] > 2 * edge) {
        text_ += "...";
        index = shape[0] - edge - 1;
      } else {
        write(shape.subspan(1), first + index * size_of(shape.subspan(1)), depth + 1);
      }
    }
    if (has_lines) new_line(depth);
    text_ += format_.closeBracket;
  }

  const Array values_;
  const bool is_bool_;
  const poplar::PrintTensorFmt& format_;
  const bool is_plain_;
  const bool is_summary_;
  const bool has_exponents_;
  std::string text_;
  std::size_t line_start_ = 0;
  std::size_t width_ = 0;
};

}  // namespace

std::string tensor_text(const std::string& title, const poplar::Type& type, Shape shape, Bytes elements,
                        const poplar::PrintTensorFmt& format) {
  return TensorWriter({element_of(type), std::move(elements)}, type == poplar::BOOL, format)
      .text_after(title.empty() ? "" : title + ": ", shape);
}

}  // namespace tilevm::ipu::sdk
