#pragma once

// Custom instructions in C++. docs/custom-instructions.md has the rules. A plug-in needs this header alone,
// and links nothing of tilevm's:
//
//   TILEVM_PLUGIN(machine) {
//     machine.add("mul32 out, in, in", [](uint32_t a, uint32_t b) noexcept { return a * b; }, {.cycles = 1});
//   }

#include <bit>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>

namespace tilevm::plugin {

// What passes between tilevm and a plug-in is plain C, so the two may come from different compilers.
struct Entry {
  const char* signature;
  std::uint32_t cycles;
  const char* replaces;
  // Returns null, or why it failed.
  const char* (*meaning)(const void* context, const std::uint32_t* inputs, std::uint32_t* results);
  const void* context;
  bool may_fail;
};
using Add = void(void* list, const Entry* entry);
using Describe = const char*(Add* add, void* list);

struct Options {
  // Until the instruction's thread can issue again.
  std::uint32_t cycles = 1;
  // On a DPU, a function whose calls the instruction replaces.
  std::string replaces = {};
};

class Machine {
 public:
  Machine(Add* add, void* list) : add_(add), list_(list) {}

  // The function takes the inputs, and returns the result or a pair of them. Each is a type of 32 bits, such
  // as uint32_t or float. What it throws is a fault of the instruction, and it is quicker if it is noexcept.
  template <class Function>
  void add(const std::string& signature, Function function, const Options& options = {}) {
    add_as(signature, function, options, static_cast<decltype(std::function(function))*>(nullptr));
  }

  // Returns null, or the message of what the work threw.
  static const char* failure_of(auto work) noexcept {
    thread_local std::string message;
    try {
      work();
      return nullptr;
    } catch (const std::exception& error) {
      message = error.what();
    } catch (...) {
      message = "it threw an exception";
    }
    return message.c_str();
  }

 private:
  template <class Result>
  static auto as_tuple(Result result) {
    if constexpr (requires { std::tuple_size<Result>::value; })
      return result;
    else
      return std::tuple(result);
  }

  template <class Value>
  static std::uint32_t word_of(Value value) {
    if constexpr (std::is_integral_v<Value>)
      return static_cast<std::uint32_t>(value);
    else
      return std::bit_cast<std::uint32_t>(value);
  }

  template <class Function, class... Inputs>
  static void compute(const Function& function, const std::uint32_t* input, std::uint32_t* result) {
    const std::tuple<Inputs...> inputs{std::bit_cast<Inputs>(*input++)...};
    std::apply([&](auto... values) { ((*result++ = word_of(values)), ...); },
               as_tuple(std::apply(function, inputs)));
  }

  static void check_counts(const std::string& signature, std::size_t inputs, std::size_t results) {
    std::size_t operands = 0, only_written = 0, written = 0;
    for (std::size_t at = signature.find(' ');
         (at = signature.find_first_not_of(" ,", at)) != signature.npos;) {
      const std::string role = signature.substr(at, signature.find_first_of(" ,", at) - at);
      ++operands;
      only_written += role == "out" || role == "store" ? 1 : 0;
      written += role == "out" || role == "store" || role == "inout" || role == "update" ? 1 : 0;
      at += role.size();
    }
    if (operands - only_written != inputs || written != results)
      throw std::invalid_argument("the function of '" + signature + "' takes " + std::to_string(inputs) +
                                  " and returns " + std::to_string(results) +
                                  ", but its operands make that " + std::to_string(operands - only_written) +
                                  " and " + std::to_string(written));
  }

  template <class Function, class Result, class... Inputs>
  void add_as(const std::string& signature, Function function, const Options& options,
              std::function<Result(Inputs...)>*) {
    static_assert(((sizeof(Inputs) == sizeof(std::uint32_t)) && ...), "each input must have 32 bits");
    check_counts(signature, sizeof...(Inputs), std::tuple_size_v<decltype(as_tuple(std::declval<Result>()))>);
    const auto meaning = [](const void* context, const std::uint32_t* inputs, std::uint32_t* results) {
      return failure_of([&] {
        compute<Function, std::decay_t<Inputs>...>(*static_cast<const Function*>(context), inputs, results);
      });
    };
    // The function is needed for as long as the process lasts.
    const Entry entry{signature.c_str(),        options.cycles,
                      options.replaces.c_str(), meaning,
                      new Function(function),   !std::is_nothrow_invocable_v<Function, Inputs...>};
    add_(list_, &entry);
  }

  Add* add_;
  void* list_;
};

}  // namespace tilevm::plugin

// Begins the block that adds a plug-in's instructions.
#define TILEVM_PLUGIN(machine)                                                                    \
  static void tilevm_add_instructions(tilevm::plugin::Machine&);                                  \
  extern "C" [[gnu::visibility("default")]] const char* tilevm_plugin_1(tilevm::plugin::Add* add, \
                                                                        void* list) {             \
    tilevm::plugin::Machine target(add, list);                                                    \
    return tilevm::plugin::Machine::failure_of([&] { tilevm_add_instructions(target); });         \
  }                                                                                               \
  static void tilevm_add_instructions(tilevm::plugin::Machine&(machine))
