#include "tilevm/assembler/csl/builtins/options_word.hpp"

#include "tilevm/assembler/csl/evaluate/conversions.hpp"
#include "tilevm/assembler/csl/evaluate/operators.hpp"

namespace tilevm::csl {

namespace option = wse::option;

OptionsWord::OptionsWord(Context& context, const Settings& settings) : context_(context) {
  word_ = (settings.flag("async") ? option::async : 0) | priority_of(settings) << option::priority_shift;
  context.setup.starts_microthreads |= is_async();
  if (context.build.is_wse3 && settings.find("priority") != nullptr) {
    const auto error_location = settings.at("priority");
    context.refuse(
        context.error("on WSE-3 an operation has no priority").help("give it to the DSD or the FIFO"));
  }
  word_ |= settings.flag("save_address") ? option::save_address : 0;
  word_ |= settings.flag("single_step") ? option::single_step : 0;
  const wse::Completion completion = read_completion(settings, option::completion_task_shift);
  word_ |= static_cast<std::uint32_t>(completion) << option::completion_shift;
  word_ |= static_cast<std::uint32_t>(read_on_control(settings)) << option::on_control_shift;
  if (const Value* given = settings.find("ut_id")) {
    const auto error_location = settings.at("ut_id");
    if (!context.build.is_wse3)
      context.refuse("on WSE-2 an operation's microthread is its queue's, and cannot be chosen");
    // The field holds the microthread's number plus one, so that 0 means that none was chosen.
    const Value id = coerce(context, *given, context.types.ut_id).retyped(context.types.u16);
    numbers_.push_back({binary(context, ast::BinaryOperator::add, id, context.number(1)), std::nullopt,
                        option::microthread_shift, context.here});
  }
}

std::uint32_t OptionsWord::emit() const {
  std::uint32_t word = word_;
  Value at_run_time(context_.types.u32);
  for (const NumberField& field : numbers_) {
    const Restore at(context_.here, field.where);
    const Value number = field.use ? task_number(context_, field.value, *field.use) : field.value;
    if (number.is_known())
      word |= static_cast<std::uint32_t>(context_.tape.pin(number).low()) << field.shift;
    else
      at_run_time =
          with_bits(context_, at_run_time, field.shift, convert(context_, number, context_.types.u8));
  }
  if (!at_run_time.is_known()) context_.emitter.machine("v.options $0", {{"r", at_run_time}});
  return word;
}

wse::Completion OptionsWord::read_completion(const Settings& settings, std::uint32_t task_shift) {
  const Value* activated = settings.find("activate");
  const Value* unblocked = settings.find("unblock");
  if (activated == nullptr && unblocked == nullptr) return wse::Completion::nothing;
  const auto error_location = settings.at(unblocked != nullptr ? "unblock" : "activate");
  if (unblocked == nullptr) {
    numbers_.push_back({*activated, TaskUse::activate, task_shift, context_.here});
    return wse::Completion::activate;
  }
  if (activated != nullptr) context_.fail("an operation can activate or unblock a task, but not both");
  numbers_.push_back({*unblocked, TaskUse::block, task_shift, context_.here});
  return wse::Completion::unblock;
}

wse::OnControl OptionsWord::read_on_control(const Settings& settings) {
  const Settings on_control = settings.nested("on_control", {"terminate", "activate", "unblock"});
  switch (read_completion(on_control, option::on_control_task_shift)) {
    case wse::Completion::activate: return wse::OnControl::activate;
    case wse::Completion::unblock: return wse::OnControl::unblock;
    case wse::Completion::nothing: break;
  }
  return on_control.flag("terminate") ? wse::OnControl::terminate : wse::OnControl::nothing;
}

std::string options_suffix(std::uint32_t options) {
  return options == 0 ? "" : fmt::format(", {:#x}", options);
}

}  // namespace tilevm::csl
