#include "tilevm/runtime/inspect/values/syntax.hpp"

#include <algorithm>
#include <utility>

#include "tilevm/runtime/inspect/values/tokens.hpp"

namespace tilevm::values {
namespace {

// This bounds the depth of the tree, and with it the recursion of the parser and the evaluator.
constexpr std::size_t most_tokens = 400;

struct Infix {
  std::string_view sign;
  Operator op;
  // A higher number binds more tightly.
  int in_c;
  int in_csl;
};

// Each language also takes the other's words for `and` and `or`.
constexpr Infix infixes[] = {{"||", Operator::logical_or, 1, 1},    {"or", Operator::logical_or, 1, 1},
                             {"&&", Operator::logical_and, 2, 2},   {"and", Operator::logical_and, 2, 2},
                             {"|", Operator::bit_or, 3, 4},         {"^", Operator::bit_xor, 4, 4},
                             {"&", Operator::bit_and, 5, 4},        {"==", Operator::equal, 6, 3},
                             {"!=", Operator::not_equal, 6, 3},     {"<", Operator::less, 7, 3},
                             {"<=", Operator::less_equal, 7, 3},    {">", Operator::greater, 7, 3},
                             {">=", Operator::greater_equal, 7, 3}, {"<<", Operator::shift_left, 8, 5},
                             {">>", Operator::shift_right, 8, 5},   {"+", Operator::add, 9, 6},
                             {"-", Operator::subtract, 9, 6},       {"*", Operator::multiply, 10, 7},
                             {"/", Operator::divide, 10, 7},        {"%", Operator::remainder, 10, 7}};

const Infix* infix_named(std::string_view sign) {
  const auto* found = std::ranges::find(infixes, sign, &Infix::sign);
  return found == std::end(infixes) ? nullptr : found;
}

bool is_name(std::string_view token) { return !token.empty() && is_name_character(token[0]); }

bool is_literal(std::string_view token) {
  return !token.empty() &&
         ((token[0] >= '0' && token[0] <= '9') || token[0] == '\'' || (token[0] == '.' && token.size() > 1));
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) != 0;
}

bool is_qualifier(std::string_view word) {
  return is_among(word, {"const", "volatile", "restrict", "__mram_ptr", "__mram"});
}

bool is_tag(std::string_view word) { return is_among(word, {"struct", "union", "enum"}); }

template <class... Operands>
Node make_node(Node::Kind kind, Operands... operands) {
  Node node{kind};
  (node.operands.push_back(std::move(operands)), ...);
  return node;
}

Node with_operator(Operator op, Node node) {
  node.op = op;
  return node;
}

Node with_name(std::string_view name, Node node) {
  node.name = name;
  return node;
}

Node with_type(TypeName type, Node node) {
  node.type = std::move(type);
  return node;
}

class Parser {
 public:
  Parser(std::string_view text, const Variables& variables)
      : variables_(variables), is_c_(variables.language() == Language::c), tokens_(tokens_of(text)) {}

  Node whole() {
    if (tokens_.size() > most_tokens)
      fail({}, "this expression has more than {} words and signs", most_tokens);
    Node node = assignment();
    if (next_ < tokens_.size()) expected("an operator");
    return node;
  }

 private:
  using Kind = Node::Kind;

  std::string_view peek(std::size_t ahead = 0) const {
    return next_ + ahead < tokens_.size() ? tokens_[next_ + ahead] : "";
  }
  std::string_view take() { return tokens_[next_++]; }

  bool accept(std::string_view token) {
    if (peek() != token) return false;
    ++next_;
    return true;
  }

  [[noreturn]] void expected(std::string_view what) const {
    if (peek().empty()) fail({}, "expected {} at the end of the expression", what);
    fail({}, "expected {}, not '{}'", what, peek());
  }

  void expect(std::string_view token) {
    if (!accept(token)) expected(fmt::format("'{}'", token));
  }

  std::string_view name(std::string_view what) {
    if (!is_name(peek())) expected(what);
    return take();
  }

  // An expression up to a closing sign, within which a colon is not that of a `?`.
  Node enclosed(std::string_view closing) {
    const bool awaited = std::exchange(awaits_colon_, false);
    Node node = assignment();
    awaits_colon_ = awaited;
    if (!closing.empty()) expect(closing);
    return node;
  }

  Node assignment() {
    Node target = conditional();
    const std::string_view sign = peek();
    const Infix* infix =
        sign.size() > 1 && sign.ends_with('=') ? infix_named(sign.substr(0, sign.size() - 1)) : nullptr;
    if (sign != "=" && infix == nullptr) return target;
    take();
    return with_operator(infix != nullptr ? infix->op : Operator::none,
                         make_node(Kind::assignment, std::move(target), assignment()));
  }

  Node conditional() {
    Node condition = binary(1);
    if (!accept("?")) return condition;
    const bool awaited = std::exchange(awaits_colon_, true);
    Node if_true = assignment();
    awaits_colon_ = awaited;
    expect(":");
    return make_node(Kind::conditional, std::move(condition), std::move(if_true), conditional());
  }

  Node binary(int least_precedence) {
    Node left = viewed();
    while (const Infix* infix = infix_named(peek())) {
      const int precedence = is_c_ ? infix->in_c : infix->in_csl;
      if (precedence < least_precedence) break;
      take();
      Node right = binary(precedence + 1);
      left = with_operator(infix->op, make_node(Kind::binary, std::move(left), std::move(right)));
    }
    return left;
  }

  Node viewed() {
    Node node = unary();
    if (accept("@")) {
      Node count = unary();
      node = make_node(Kind::repeat, std::move(node), std::move(count));
    }
    if (awaits_colon_ || !accept(":")) return node;
    return with_name(name("a type such as f32"), make_node(Kind::view, std::move(node)));
  }

  Node unary() {
    if (accept("-")) return with_operator(Operator::negate, make_node(Kind::unary, unary()));
    if (accept("~")) return with_operator(Operator::complement, make_node(Kind::unary, unary()));
    if (accept("!")) return with_operator(Operator::logical_not, make_node(Kind::unary, unary()));
    if (accept("+")) return with_operator(Operator::add, make_node(Kind::unary, unary()));
    if (accept("*")) return make_node(Kind::dereference, unary());
    if (accept("&")) return make_node(Kind::address_of, unary());
    if (is_c_ && accept("sizeof"))
      return is_at_cast() ? with_type(c_type(), {Kind::size_of}) : make_node(Kind::size_of, unary());
    if (!is_at_cast()) return postfix(primary());
    TypeName type = c_type();
    return with_type(std::move(type), make_node(Kind::convert, unary()));
  }

  Node postfix(Node node) {
    for (;;) {
      if (accept("[")) {
        // CSL's `a[i, j]` is `a[i][j]`.
        do {
          Node index = enclosed("");
          node = make_node(Kind::index, std::move(node), std::move(index));
        } while (!is_c_ && accept(","));
        expect("]");
      } else if (accept(".") || accept("->")) {
        node = accept("*")
                   ? make_node(Kind::dereference, std::move(node))
                   : with_name(name("the name of a member"), make_node(Kind::member, std::move(node)));
      } else if (peek() == "(") {
        fail({}, "calling the program's functions is not implemented");
      } else if (peek() == "++" || peek() == "--") {
        fail({}, "'{}' is not implemented; write '{}= 1'", peek(), peek()[0]);
      } else {
        return node;
      }
    }
  }

  Node primary() {
    if (accept("(")) return enclosed(")");
    if (is_literal(peek())) return literal_of(take(), variables_.language());
    if (peek() == "true" || peek() == "false") return {.type = {"bool"}, .bits = take() == "true" ? 1U : 0U};
    if (is_c_ && accept("NULL")) return {.type = {"void", {TypeName::Layer{}}}};
    if (!is_c_ && accept("@")) return csl_builtin();
    if (!is_c_ && accept("if")) return csl_choice();
    const std::string_view word = name("a value");
    return with_name(word, {word.starts_with('$') ? Kind::machine_register : Kind::variable});
  }

  bool is_at_cast() const {
    const std::string_view word = peek(1);
    return is_c_ && peek() == "(" && is_name(word) &&
           (is_qualifier(word) || is_tag(word) || variables_.find_type(word) != nullptr);
  }

  // A type of C in brackets.
  TypeName c_type() {
    expect("(");
    TypeName type;
    bool is_mram = false;
    for (; is_name(peek()) || peek() == "*"; take()) {
      if (peek() == "*")
        type.layers.push_back({.is_mram = std::exchange(is_mram, false)});
      else if (is_qualifier(peek()))
        is_mram |= peek().starts_with("__mram");
      else if (type.layers.empty())
        type.base.append(type.base.empty() ? "" : " ").append(peek());
      else
        break;
    }
    expect(")");
    return type;
  }

  TypeName csl_type() {
    std::vector<TypeName::Layer> layers;
    if (accept("*")) {
      layers.emplace_back();
    } else if (accept("[")) {
      if (accept("*"))
        layers.push_back({.is_many = true});
      else
        do layers.push_back({.count = array_length()});
        while (accept(","));
      expect("]");
    } else {
      return {std::string(name("a type"))};
    }
    accept("const");
    TypeName type = csl_type();
    type.layers.insert(type.layers.end(), layers.rbegin(), layers.rend());
    return type;
  }

  std::uint32_t array_length() {
    const Node length = is_literal(peek()) ? literal_of(peek(), Language::csl) : Node();
    if (length.type.base != "comptime_int" || length.bits > UINT32_MAX) expected("an array's length");
    take();
    return static_cast<std::uint32_t>(length.bits);
  }

  Node csl_builtin() {
    const std::string_view builtin = name("the name of a builtin");
    if (!is_among(builtin, {"as", "bitcast", "ptrcast"}))
      throw Error(Diagnostic::error({}, "@{} is not implemented in the debugger", builtin)
                      .help("it has @as, @bitcast and @ptrcast"));
    expect("(");
    TypeName type = csl_type();
    expect(",");
    return with_type(std::move(type),
                     make_node(builtin == "bitcast" ? Kind::reinterpret : Kind::convert, enclosed(")")));
  }

  Node csl_choice() {
    expect("(");
    Node condition = enclosed(")");
    Node if_true = enclosed("else");
    return make_node(Kind::conditional, std::move(condition), std::move(if_true), conditional());
  }

  const Variables& variables_;
  bool is_c_;
  std::vector<std::string_view> tokens_;
  std::size_t next_ = 0;
  // The parser is between a `?` and its colon.
  bool awaits_colon_ = false;
};

}  // namespace

Node parse_expression(std::string_view text, const Variables& variables) {
  return Parser(text, variables).whole();
}

}  // namespace tilevm::values
