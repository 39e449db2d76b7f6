#pragma once

// How program::PrintTensor writes a tensor.

namespace poplar {

class PrintTensorFmt {
 public:
  enum class FloatFormat { Auto, Fixed, Scientific, None };

  // A tensor with more than `threshold` elements shows only `edge` slices at each end of a dimension. For
  // `threshold` and `lineWidth`, 0 means no limit.
  PrintTensorFmt(unsigned threshold = 1000, unsigned edge = 3, unsigned lineWidth = 75,
                 unsigned numDigits = 8, FloatFormat format = FloatFormat::Auto, char between = ' ',
                 char open = '[', char close = ']')
      : summariseThreshold(threshold),
        edgeItems(edge),
        maxLineWidth(lineWidth),
        digits(numDigits),
        floatFormat(format),
        separator(between),
        openBracket(open),
        closeBracket(close) {}

  static PrintTensorFmt disableFormatting() { return {0, 0, 0, 8, FloatFormat::None, ',', '{', '}'}; }

  unsigned summariseThreshold;
  unsigned edgeItems;
  unsigned maxLineWidth;
  unsigned digits;
  FloatFormat floatFormat;
  char separator;
  char openBracket;
  char closeBracket;
};

}  // namespace poplar
