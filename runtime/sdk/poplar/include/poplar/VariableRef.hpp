#pragma once

// Names one of a graph's variables, which hold the elements that tensors refer to.

#include <functional>
#include <poplar/Interval.hpp>

namespace poplar {

class VariableRef {
 public:
  VariableRef() = default;
  explicit VariableRef(unsigned number) : id(number) {}

  std::size_t hash() const { return id; }
  bool operator==(const VariableRef& other) const { return id == other.id; }
  bool operator!=(const VariableRef& other) const { return id != other.id; }
  bool operator<(const VariableRef& other) const { return id < other.id; }

  unsigned id = ~0U;
};

struct VariableInterval {
  VariableInterval() = default;
  VariableInterval(VariableRef variable, Interval elements) : var(variable), interval(elements) {}

  bool operator==(const VariableInterval& other) const {
    return var == other.var && interval == other.interval;
  }
  bool operator<(const VariableInterval& other) const {
    return std::tie(var, interval) < std::tie(other.var, other.interval);
  }

  VariableRef var;
  Interval interval;
};

}  // namespace poplar

namespace std {
template <>
struct hash<poplar::VariableRef> {
  size_t operator()(const poplar::VariableRef& variable) const { return variable.hash(); }
};
}  // namespace std
