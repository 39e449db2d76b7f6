#include "tilevm/assembler/csl/evaluate/modules.hpp"

#include <algorithm>

#include "tilevm/assembler/csl/evaluate/calls.hpp"
#include "tilevm/assembler/csl/evaluate/constants.hpp"
#include "tilevm/assembler/csl/evaluate/conversions.hpp"
#include "tilevm/assembler/csl/evaluate/expressions.hpp"
#include "tilevm/assembler/csl/evaluate/locals.hpp"
#include "tilevm/assembler/csl/evaluate/memory.hpp"
#include "tilevm/support/spelling.hpp"

namespace tilevm::csl {
namespace {

// Files that import each other would otherwise make instances for ever.
constexpr std::ptrdiff_t deepest_import = 64;
constexpr std::size_t most_modules = 20'000;

// A parameter may go without a value as long as nothing that the program needs depends on it.
class UnsetParameter : public Error {
 public:
  using Error::Error;
};

bool is_parameter(const Global& global) {
  const auto* variable = global.declaration->get_if<ast::Variable>();
  return variable != nullptr && variable->mutability == ast::Mutability::parameter;
}

ast::Storage storage_of(const Global& global) {
  if (const auto* function = global.declaration->get_if<ast::Function>()) return function->storage;
  const auto* variable = global.declaration->get_if<ast::Variable>();
  return variable == nullptr ? ast::Storage::internal : variable->storage;
}

std::string evaluate_text(Context& context, const ast::Node& node) {
  const Restore at(context.here, node.span);
  const std::string text = coerce(context, evaluate_known(context, node), context.types.string).text();
  if (text.empty() || text.starts_with("llvm.") ||
      std::any_of(text.begin(), text.end(),
                  [](unsigned char byte) { return byte <= ' ' || byte == '"' || byte == '\\'; }))
    context.fail("'{}' cannot be the name of a symbol or a section", text);
  return text;
}

std::string link_name(Context& context, const Global& global, const ast::Attributes& attributes) {
  if (attributes.link_name != nullptr) return evaluate_text(context, *attributes.link_name);
  return (storage_of(global) == ast::Storage::internal ? global.module->prefix : "") +
         std::string(global.name.text);
}

// Converts a parameter's value to its declared type. The command line has only numbers to give, so there a
// number may stand for an id, an enum or a bool. SdkLayout's colours are `color`s in SDK 1.4, and numbers
// later.
Value bind_parameter(Context& context, const Module& module, const Value& given, const Type* type) {
  const Types& types = context.types;
  const bool is_from_command_line = module.source == &context.build.sources.top() && module.prefix.empty();
  const bool is_from_sdk_layout = context.build.options.is_from_sdk_layout && module.prefix.empty();
  const auto refuse_type = [&] {
    if (!is_from_command_line && !is_from_sdk_layout)
      context.refuse("this parameter is a '{}', but is given a '{}'", type->name, given.type->name);
  };
  if (is_from_sdk_layout && given.type == types.color)
    context.build.sdk.hint(type == types.color ? until(SdkVersion::v1_4) : since(SdkVersion::v2_10));
  const bool is_numbered = type->is(TypeKind::handle) || type->is(TypeKind::enumeration) ||
                           (type->is(TypeKind::boolean) && given.type == types.comptime_int);
  if (is_numbered && given.type->is_integer()) {
    refuse_type();
    return convert(context, coerce(context, given, context.types.integer(type->bits, type->is_signed)), type);
  }
  if (given.type == types.color && type->is_integer()) {
    refuse_type();
    return coerce(context, given.retyped(types.u16), type);
  }
  if (given.type == types.comptime_int && type->is(TypeKind::floating) &&
      (is_from_command_line || is_from_sdk_layout))
    return convert(context, given, type);
  return coerce(context, given, type);
}

Value variable_value(Context& context, const Global& global, const Type* type) {
  const auto& node = global.declaration->as<ast::Variable>();
  const Value& parameters = global.module->parameters;
  if (const auto index = is_parameter(global) ? parameters.type->find(node.name.text) : std::nullopt) {
    const Value& given = parameters.elements()[*index];
    if (type == nullptr) return given;
    // `{}` stands for a parameter that is left out.
    if (!given.type->is(TypeKind::nothing) || given.type == type)
      return bind_parameter(context, *global.module, given, type);
  }
  if (node.value != nullptr)
    return type == nullptr ? evaluate(context, *node.value) : evaluate_as(context, *node.value, type);
  if (is_parameter(global)) {
    Diagnostic error = context.error("the parameter '{}' has no value", node.name.text);
    if (global.module->origin == nullptr)
      error.help("give it one on the command line: --params={0}:VALUE for cslc, -D {0}=VALUE for tilevm",
                 node.name.text);
    else
      error.help("pass it as .{} = VALUE, or give it a default", node.name.text);
    throw UnsetParameter(context.with_origin(error));
  }
  if (node.mutability == ast::Mutability::constant) context.fail("'{}' needs a value", node.name.text);
  if (type == nullptr) context.fail("'{}' needs a type or a value", node.name.text);
  return initial_value(context, type);
}

std::shared_ptr<Object> define_variable(Context& context, Global& global) {
  const auto& node = global.declaration->as<ast::Variable>();
  const Type* type = node.type == nullptr ? nullptr : evaluate_type(context, *node.type);
  Object object{
      .type = type, .name = link_name(context, global, node.attributes), .declared = node.name.span};
  if (node.storage == ast::Storage::external) {
    if (type == nullptr || node.value != nullptr) context.fail("an extern variable has a type and no value");
    global.object = std::make_shared<Object>(std::move(object));
    return linked_definition(context, global);
  }
  object.value = variable_value(context, global, type);
  if (type == nullptr || type->is(TypeKind::comptime_struct)) object.type = object.value.type;
  if (node.mutability == ast::Mutability::variable) object.storage = Object::Storage::global_variable;
  if (object.type->is_comptime_only &&
      (node.mutability == ast::Mutability::variable || node.storage == ast::Storage::exported))
    context.fail(context.error("a variable of type '{}' cannot exist at run time", object.type->name)
                     .help("give '{}' another type, or make it a plain 'const'", node.name.text));
  if (node.storage == ast::Storage::exported) check_linked_type(context, *object.type);
  object.alignment = evaluate_alignment(context, node.attributes);
  object.has_stated_alignment = node.attributes.alignment != nullptr;
  if (node.attributes.link_section != nullptr) {
    object.section = evaluate_text(context, *node.attributes.link_section);
    context.build.link_sections.insert(object.section);
  }
  object.is_read_from_memory =
      object.storage == Object::Storage::constant && belongs_in_memory(context, node.name);
  return std::make_shared<Object>(std::move(object));
}

std::shared_ptr<Object> define_function(Context& context, Global& global) {
  const auto& node = global.declaration->as<ast::Function>();
  const Type* type = signature_of(context, node);
  if (node.storage != ast::Storage::internal) check_linked_type(context, *type);
  if (node.attributes.link_section != nullptr)
    context.use({"a function's 'linksection'", since(SdkVersion::v2_10)});
  return std::make_shared<Object>(Object{.storage = Object::Storage::function,
                                         .type = type,
                                         .value = Value::naming(type, &global),
                                         .name = link_name(context, global, node.attributes),
                                         .declared = node.name.span});
}

void warn_of_unknown_parameters(Context& context, Module& module) {
  for (const Field& given : module.parameters.type->fields) {
    if (given.name.empty()) context.fail("parameters are given by name, as in .{{ .width = 4 }}");
    const Global* global = module.find(given.name);
    if (module.source->is_library || (global != nullptr && is_parameter(*global))) continue;
    std::vector<std::string> declared;
    for (const Global& other : module.globals)
      if (is_parameter(other)) declared.emplace_back(other.name.text);
    const std::string suggestion = suggest_spelling(given.name, declared);
    context.warn(fmt::format("'{}' has no parameter '{}'{}{}", module.file->path, given.name,
                             suggestion.empty() ? "" : "; ", suggestion));
  }
}

bool is_import(const ast::Node* node) {
  if (node == nullptr) return false;
  if (const auto* choice = node->get_if<ast::IfElse>())
    return is_import(choice->then_branch) || is_import(choice->else_branch);
  return node->kind == ast::Kind::builtin_call && node->as<ast::BuiltinCall>().name.text == "import_module";
}

// Evaluates a global, but turns its error into a warning, since programs rely on the vendor's compiler not
// evaluating a global that nothing uses. Whatever does use it meets the error again.
void resolve_unless_unused(Context& context, Global& global) {
  try {
    resolve_if_set(context, global);
  } catch (const Error& error) {
    if (is_import(global.declaration->as<ast::Variable>().value) || is_parameter(global)) throw;
    Diagnostic warning = error.diagnostics().at(0);
    warning.severity = Severity::warning;
    warning.notes.clear();
    warning.note(ast::locate(global.name.span), "this would be an error if '{}' were used", global.name.text);
    if (!global.module->source->is_library) context.unused_errors.push_back(warning);
  }
}

// Puts the global into the program even if no code uses it.
void keep(Context& context, const Global& global) {
  const Value& value = global.object->value;
  if (global.object->storage == Object::Storage::function) function_address(context, value);
  if (global.object->storage == Object::Storage::function || !value.type->is_comptime_only)
    context.emitter.symbol_of(global.object);
}

void resolve_all(Context& context, Module& module) {
  for (Global& global : module.globals) {
    context.renew_budget();
    if (is_visible(context, global)) {
      resolve(context, global);
      context.setup.actions.push_back(
          {global.name.span, module.origin, [&context, &global] { keep(context, global); }});
    } else if (global.declaration->kind == ast::Kind::variable &&
               storage_of(global) == ast::Storage::internal) {
      resolve_unless_unused(context, global);
    }
  }
}

void execute_comptime_blocks(Context& context, Module& module) {
  for (const ast::Node* declaration : module.file->declarations)
    if (const auto* block = declaration->get_if<ast::Comptime>())
      execute_top_level(context, module, *block->body, Phase::setup);
}

}  // namespace

void check_linked_type(const Context& context, const Type& type) {
  if (type.is(TypeKind::array)) return check_linked_type(context, *type.element);
  if (type.is(TypeKind::function)) {
    for (const Field& parameter : type.fields) check_linked_type(context, *parameter.type);
    return check_linked_type(context, *type.element);
  }
  const bool is_integer =
      type.is(TypeKind::integer) || type.is(TypeKind::enumeration) || type.is(TypeKind::packed);
  if (is_integer && type.bits != 16 && type.bits != 32)
    context.use_outdated({"an 'export' or 'extern' integer that has neither 16 nor 32 bits",
                          until(SdkVersion::v1_4), "give it 16 or 32 bits"});
  const bool is_container = type.is(TypeKind::structure) || type.is(TypeKind::untagged_union);
  const auto* declaration = static_cast<const ast::ContainerType*>(is_container ? type.declaration : nullptr);
  if (is_container && (declaration == nullptr || declaration->packing != ast::Packing::external))
    context.use_outdated({"an 'export' or 'extern' of a plain struct or union", until(SdkVersion::v1_4),
                          "declare its type as 'extern struct' or 'extern union'"});
}

Module& instantiate(Context& context, const Source& source, Value parameters, std::string prefix) {
  if (std::count(prefix.begin(), prefix.end(), '.') > deepest_import || context.modules.size() > most_modules)
    context.fail(context.error("imports are nested without an end")
                     .help("each @import_module makes a new instance, so files cannot import each other"));
  Module& module = context.modules.emplace_back(
      Module{&source, source.file.get(), std::move(prefix), std::move(parameters), context.origin});
  module.globals.reserve(source.file->declarations.size());
  for (const ast::Node* declaration : source.file->declarations) {
    Global& global = module.globals.emplace_back(Global{&module, declaration});
    if (const auto* variable = declaration->get_if<ast::Variable>()) global.name = variable->name;
    if (const auto* function = declaration->get_if<ast::Function>()) global.name = function->name;
  }
  warn_of_unknown_parameters(context, module);
  return module;
}

// Imports within functions, or within one declaration, would share a name. The later ones get a number.
std::string unused_prefix(const Context& context, const std::string& name) {
  const std::string prefix = name + '.';
  if (std::ranges::count(context.modules, prefix, &Module::prefix) == 0) return prefix;
  const auto namesakes = std::ranges::count_if(
      context.modules, [&](const Module& other) { return other.prefix.starts_with(name); });
  return fmt::format("{}_{}.", name, namesakes + 1);
}

Module& import_module(Context& context, const std::string& name, Value parameters) {
  const Source& source = context.build.sources.find(context, name);
  if (source.is_library) context.use(NameKind::library, std::string_view(name).substr(1, name.size() - 2));
  // Only SDK 1.0 needs a colour for the host's launches.
  if (source.is_library && name.ends_with("/get_params>") && parameters.type->find("LAUNCH"))
    context.build.sdk.hint(until(SdkVersion::v1_0));
  const Global* owner = context.defining;
  Module& importer = owner != nullptr ? *owner->module : *context.frame->module;
  const Restore origin(context.origin, context.link(Origin::Kind::import, source.file->path));
  const std::string instance = importer.prefix + std::string(owner != nullptr ? owner->name.text : "module");
  Module& module = instantiate(context, source, std::move(parameters), unused_prefix(context, instance));
  importer.imports.push_back(&module);
  return module;
}

const std::shared_ptr<Object>& resolve(Context& context, Global& global) {
  if (global.state == Global::State::ready) return global.object;
  if (global.state == Global::State::evaluating)
    context.fail("the value of '{}' depends on itself", global.name.text);
  // The chain tells how the module came to be, and then who needed the global.
  OriginChain chain = global.module->origin;
  if (context.frame != nullptr)
    chain = std::make_shared<Origin>(Origin{Origin::Kind::use, context.here, global.name.text, chain});
  Frame frame{.module = global.module};
  const Restore origin(context.origin, std::move(chain));
  const Restore in_frame(context.frame, &frame);
  const Restore phase(context.phase, Phase::initializer);
  const Restore defining(context.defining, &global);
  const Restore at(context.here, global.name.span);
  {
    const Restore state(global.state, Global::State::evaluating);
    global.object = global.declaration->kind == ast::Kind::function ? define_function(context, global)
                                                                    : define_variable(context, global);
  }
  global.state = Global::State::ready;
  if (global.object->storage == Object::Storage::constant && global.object->type->is(TypeKind::array) &&
      !global.object->is_read_from_memory)
    context.emitter.share_memory_of(global.object);
  return global.object;
}

const Object* resolve_if_set(Context& context, Global& global) {
  try {
    return resolve(context, global).get();
  } catch (const UnsetParameter&) {
    return nullptr;
  }
}

void execute_top_level(Context& context, Module& module, const ast::Node& body, Phase phase) {
  Frame frame{.module = &module};
  const Restore in_frame(context.frame, &frame);
  const Restore in_phase(context.phase, phase);
  const Restore origin(context.origin, module.origin);
  context.renew_budget();
  execute(context, body);
}

void finish_module(Context& context, Module& module) {
  resolve_all(context, module);
  const auto finish_imports = [&] {
    while (!module.imports.empty())
      for (Module* imported : std::exchange(module.imports, {})) finish_module(context, *imported);
  };
  finish_imports();
  execute_comptime_blocks(context, module);
  finish_imports();
}

void describe_globals_without_memory(Context& context) {
  for (const Module& module : context.modules) {
    if (module.source->is_library) continue;
    for (const Global& global : module.globals) {
      if (global.state != Global::State::ready || context.emitter.has_symbol(global.object)) continue;
      const Type& type = *global.object->type;
      const bool is_definition =
          type.is(TypeKind::function) || type.is(TypeKind::module) || type.is(TypeKind::type);
      if (storage_of(global) != ast::Storage::external && (!is_definition || is_parameter(global)))
        context.emitter.debug.variables.add_global(*global.object);
    }
  }
}

void finish_layout_file(Context& context, Module& module) {
  resolve_all(context, module);
  execute_comptime_blocks(context, module);
  for (const Diagnostic& warning : context.unused_errors) context.warn(warning);
}

bool is_visible(const Context& context, const Global& global) {
  if (storage_of(global) != ast::Storage::internal) return storage_of(global) == ast::Storage::exported;
  const auto* function = global.declaration->get_if<ast::Function>();
  if (function != nullptr &&
      (function->is_task || function->inlining == ast::Inlining::always || is_generic(*function)))
    return false;
  return context.build.kept_symbols.contains(global.module->prefix + std::string(global.name.text));
}

Value function_address(Context& context, const Value& function) {
  const Global& global = function.as_function();
  const auto& node = global.declaration->as<ast::Function>();
  const Type& type = *function.type;
  if (node.inlining == ast::Inlining::always)
    context.fail("the inline function '{}' has no address", node.name.text);
  if (type.element->is_comptime_only ||
      std::any_of(type.fields.begin(), type.fields.end(),
                  [](const Field& field) { return field.type->is_comptime_only; }))
    context.fail("'{}' is generic or takes comptime values, so it has no address", node.name.text);
  return address_of(
      context, place_of(context, node.body == nullptr ? linked_definition(context, global) : global.object));
}

std::shared_ptr<Object> linked_definition(Context& context, const Global& external) {
  const Object& wanted = *external.object;
  // Resolving an export may import further modules.
  for (std::size_t searched = 0; searched < context.modules.size();) {
    for (Global& global : context.modules[searched++].globals) {
      if (storage_of(global) != ast::Storage::exported || global.state == Global::State::evaluating) continue;
      const std::shared_ptr<Object> object = resolve(context, global);
      if (object->name != wanted.name) continue;
      if (object->type != wanted.type)
        context.fail(
            context.error("the extern '{}' is declared as a '{}'", wanted.name, wanted.type->name)
                .note(ast::locate(object->declared), "but it is defined as a '{}'", object->type->name));
      return object;
    }
  }
  context.fail(context.error("undefined symbol '{}'", wanted.name)
                   .help("an extern needs an 'export' of that name in a module of the same program"));
}

}  // namespace tilevm::csl
