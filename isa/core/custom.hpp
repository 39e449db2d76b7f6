#pragma once

// The meaning of every custom instruction: it gathers the inputs, has the plug-in compute, and puts the
// results away. A plug-in may fail on some inputs, and a machine says what it does then by what it has:
//
//   void refuse(const CustomInstruction&, inputs)    faults
//   void leave_if(truth)                             leaves a symbolic instruction to the engine
//
// One with neither only tries meanings out, and goes on with results of 0.

#include "tilevm/isa/core/values.hpp"
#include "tilevm/isa/custom_instruction.hpp"

namespace tilevm::core {

struct Custom {
  template <class Machine>
  static void execute(Machine& machine, const Operation& op) {
    using Value = ValueOf<Machine>;
    const CustomInstruction& instruction = custom_instruction(op.form);
    const auto each_operand = [&](auto is_wanted, auto visit) {
      for (std::size_t index = 0; index < instruction.roles.size(); ++index)
        if (const CustomRole role = instruction.roles[index]; is_wanted(role))
          visit(role, get(op, instruction.form.operands[index].field));
    };

    std::array<Value, most_custom_inputs> inputs{};
    auto input = inputs.begin();
    bool has_faulted = false;
    each_operand(is_input, [&](CustomRole role, Word operand) {
      *input = role == CustomRole::imm ? Value(operand) : machine.read(operand);
      if (loads(role) && !has_faulted) {
        const auto loaded = machine.template load<Word>(*input);
        has_faulted = !loaded;
        if (loaded) *input = *loaded;
      }
      ++input;
    });
    if (has_faulted) return;

    const auto apply = [&](BoundFunction function) {
      return call_bound(function, &instruction, inputs[0], inputs[1], inputs[2]);
    };
    if constexpr (requires { machine.refuse(instruction, inputs); }) {
      if (instruction.may_fail && apply(custom_fails) != 0) return machine.refuse(instruction, inputs);
    } else if constexpr (requires { machine.leave_if(Value()); }) {
      if (instruction.may_fail) machine.leave_if(apply(custom_fails));
    }

    // The store comes first, since a result may overwrite the register that holds its address.
    for (const bool to_memory : {true, false}) {
      BoundFunction result = first_custom_result;
      const auto is_result = [](CustomRole role) { return stores(role) || writes_register(role); };
      each_operand(is_result, [&](CustomRole role, Word operand) {
        const BoundFunction own = std::exchange(result, second_custom_result);
        if (to_memory && stores(role)) machine.template store<Word>(machine.read(operand), apply(own));
        if (!to_memory && !stores(role)) machine.write(operand, apply(own));
      });
    }
  }
};

}  // namespace tilevm::core
