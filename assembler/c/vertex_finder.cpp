#include "tilevm/assembler/c/vertex_finder.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/AST/RecordLayout.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Lex/LiteralSupport.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaConsumer.h>
#include <llvm/Support/Regex.h>

#include <map>

#include "tilevm/assembler/c/diagnostics.hpp"

namespace tilevm {
namespace {

using clang::CXXRecordDecl;

// Clang drops the arguments of an attribute that it does not know, so [[poplar::constraint("...")]] is read
// from the tokens. A constraint belongs to the class whose opening brace comes next.
class ConstraintReader {
 public:
  explicit ConstraintReader(clang::Preprocessor& preprocessor) : preprocessor_(preprocessor) {
    preprocessor.setTokenWatcher([this](const clang::Token& token) { read(token); });
  }
  ConstraintReader(const ConstraintReader&) = delete;
  ConstraintReader& operator=(const ConstraintReader&) = delete;
  ~ConstraintReader() { preprocessor_.setTokenWatcher(nullptr); }

  std::vector<std::string> of(const CXXRecordDecl& record) {
    const CXXRecordDecl* pattern = record.getTemplateInstantiationPattern();
    return by_brace_[(pattern ? *pattern : record).getBraceRange().getBegin()];
  }

 private:
  void read(const clang::Token& token) {
    static constexpr llvm::StringLiteral opening[] = {"poplar", "::", "constraint", "("};
    if (matched_ < std::size(opening)) {
      const char* punctuation = clang::tok::getPunctuatorSpelling(token.getKind());
      const llvm::StringRef text =
          token.is(clang::tok::identifier) ? token.getIdentifierInfo()->getName() : punctuation;
      matched_ = text == opening[matched_] ? matched_ + 1 : 0;
      if (token.is(clang::tok::l_brace) && !pending_.empty())
        by_brace_[token.getLocation()] = std::exchange(pending_, {});
    } else if (token.is(clang::tok::string_literal)) {
      literal_.push_back(token);
    } else {
      if (!literal_.empty())
        pending_.push_back(clang::StringLiteralParser(literal_, preprocessor_).GetString().str());
      literal_.clear();
      if (token.isNot(clang::tok::comma)) matched_ = 0;
    }
  }

  clang::Preprocessor& preprocessor_;
  // How many tokens of the attribute's opening have come.
  std::size_t matched_ = 0;
  // Adjacent strings join.
  std::vector<clang::Token> literal_;
  std::vector<std::string> pending_;
  std::map<clang::SourceLocation, std::vector<std::string>> by_brace_;
};

std::optional<ipu::VertexKind> vertex_kind_of(const CXXRecordDecl& record) {
  for (const clang::CXXBaseSpecifier& base : record.bases()) {
    const CXXRecordDecl& parent = *base.getType()->getAsCXXRecordDecl();
    const std::string name = parent.getQualifiedNameAsString();
    if (name == "poplar::Vertex") return ipu::VertexKind::worker;
    if (name == "poplar::MultiVertex") return ipu::VertexKind::all_workers;
    if (name == "poplar::SupervisorVertex") return ipu::VertexKind::supervisor;
    if (const auto kind = vertex_kind_of(parent)) return kind;
  }
  return std::nullopt;
}

class VertexFinder : public clang::SemaConsumer {
 public:
  VertexFinder(clang::Preprocessor& preprocessor, clang::CodeGenerator& generator,
               std::vector<FoundVertex>& found)
      : constraints_(preprocessor), generator_(generator), found_(found) {}

  void InitializeSema(clang::Sema& sema) override { sema_ = &sema; }

  // Assembly may call an instance of a function template that the source has only used, so that is kept.
  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (clang::Decl* declaration : group) {
      auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
      if (function && function->isTemplateInstantiation() && !function->isCXXClassMember() &&
          !function->isInlined() && !function->hasAttr<clang::AlwaysInlineAttr>() &&
          function->isExternallyVisible() &&
          !ast().getSourceManager().isInSystemHeader(function->getLocation()))
        function->addAttr(clang::UsedAttr::CreateImplicit(ast()));
    }
    return true;
  }

  void HandleTagDeclDefinition(clang::TagDecl* tag) override {
    auto* record = llvm::dyn_cast<CXXRecordDecl>(tag);
    if (record && !record->isDependentContext() && !record->isInvalidDecl() && vertex_kind_of(*record))
      classes_.push_back(record);
  }

  void HandleTranslationUnit(clang::ASTContext&) override {
    // A template's instance counts only where the source asks for it, and not where it is merely a base.
    for (CXXRecordDecl* record : std::exchange(classes_, {}))
      if (const auto kind = record->getTemplateSpecializationKind();
          !sema_->getDiagnostics().hasErrorOccurred() && kind != clang::TSK_ImplicitInstantiation &&
          kind != clang::TSK_ExplicitInstantiationDeclaration)
        describe(*record);
  }

 private:
  clang::ASTContext& ast() const { return sema_->getASTContext(); }

  void refuse(const clang::Decl& culprit, const std::string& message) const {
    clang::DiagnosticsEngine& engine = sema_->getDiagnostics();
    engine.Report(culprit.getLocation(), engine.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0"))
        << message;
  }

  // A class's members of one kind and name, inherited ones included.
  template <class Member>
  llvm::SmallVector<Member*> members(CXXRecordDecl& record, llvm::StringRef name) const {
    clang::LookupResult result(*sema_, &ast().Idents.get(name), record.getLocation(),
                               clang::Sema::LookupMemberName);
    result.suppressDiagnostics();
    sema_->LookupQualifiedName(result, &record);
    llvm::SmallVector<Member*> matches;
    for (clang::NamedDecl* each : result)
      if (auto* member = llvm::dyn_cast<Member>(each->getUnderlyingDecl())) matches.push_back(member);
    return matches;
  }

  clang::PrintingPolicy spelling() const {
    clang::PrintingPolicy policy = ast().getPrintingPolicy();
    policy.Half = policy.PrintCanonicalTypes = policy.SuppressUnwrittenScope = true;
    policy.SuppressDefaultTemplateArgs = false;
    return policy;
  }

  std::string name_of(const CXXRecordDecl& record) const {
    std::string name;
    llvm::raw_string_ostream out(name);
    record.getNameForDiagnostic(out, spelling(), true);
    for (std::size_t at = 0; (at = name.find(", ", at)) != std::string::npos;) name.erase(++at, 1);
    return name;
  }

  bool is_external(CXXRecordDecl& record) const {
    const auto flags = members<clang::VarDecl>(record, "isExternalCodelet");
    if (flags.empty()) return false;
    if (!flags[0]->getAnyInitializer()) sema_->InstantiateVariableDefinition(record.getLocation(), flags[0]);
    bool value = false;
    const clang::Expr* initialiser = flags[0]->getAnyInitializer();
    if (!initialiser || !initialiser->EvaluateAsBooleanCondition(value, ast()))
      refuse(*flags[0], "isExternalCodelet needs a constant value");
    return value;
  }

  // Every class of a field has a member type `Description`; see poplar/FieldTypes.hpp.
  const clang::TemplateArgumentList* description_of(clang::QualType type) const {
    CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (!record) return nullptr;
    for (const clang::TypedefNameDecl* alias : members<clang::TypedefNameDecl>(*record, "Description")) {
      const auto* instance = llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(
          alias->getUnderlyingType()->getAsCXXRecordDecl());
      if (instance && instance->getQualifiedNameAsString() == "poplar::detail::FieldDescription")
        return &instance->getTemplateArgs();
    }
    return nullptr;
  }

  bool holds_reference(clang::QualType type) const {
    type = ast().getBaseElementType(type);
    const CXXRecordDecl* record = type->getAsCXXRecordDecl();
    return description_of(type) ||
           (record && llvm::any_of(record->fields(), [&](const clang::FieldDecl* member) {
              return holds_reference(member->getType());
            }));
  }

  ipu::VertexField describe(const clang::FieldDecl& member, std::uint32_t offset) const {
    const auto bytes_of = [&](clang::QualType type) {
      return std::uint32_t(ast().getTypeSizeInChars(type).getQuantity());
    };
    ipu::VertexField field{member.getNameAsString(), offset, bytes_of(member.getType())};
    clang::QualType element = ast().getBaseElementType(member.getType());
    field.alignment = ast().getTypeAlignInChars(element).getQuantity();
    if (const clang::TemplateArgumentList* arguments = description_of(member.getType())) {
      const auto number = [&](unsigned index) {
        return std::uint32_t(arguments->get(index).getAsIntegral().getZExtValue());
      };
      element = arguments->get(0).getAsType();
      field.direction = ipu::FieldDirection(number(1));
      field.layout = ipu::Layout(number(2));
      field.alignment = number(3);
      field.interleaved = number(4) != 0;
      if (const auto table = ipu::Layout(number(5)); table != ipu::Layout::in_place)
        field.table_layout = table;
      field.table_alignment = number(6);
    }
    if (holds_reference(element))
      refuse(
          member,
          "an Input, Output, InOut or Vector must be a field of the vertex itself, or an edge in a Vector");
    element = element.getCanonicalType().getUnqualifiedType();
    if (const auto* enumeration = element->getAs<clang::EnumType>())
      element = enumeration->getDecl()->getIntegerType().getCanonicalType();
    field.type = element.getAsString(spelling());
    field.element_bytes = bytes_of(element);
    return field;
  }

  // Takes "elem(*a) != elem(**b)", "region(*a) != region(*b)" and "upper(*a)", joined by "&&".
  void add_constraints(const CXXRecordDecl& record, llvm::StringRef text, ipu::Vertex& vertex) const {
    static const llvm::Regex apart(
        R"(^(elem|region) *\( *\*+ *([[:alnum:]_]+) *\) *!= *\1 *\( *\*+ *([[:alnum:]_]+) *\)$)");
    static const llvm::Regex upper(R"(^upper *\( *\*+ *([[:alnum:]_]+) *\)$)");
    const auto index_of = [&](llvm::StringRef name) -> std::optional<std::uint32_t> {
      if (const ipu::VertexField* field = vertex.find_field(name)) return field - vertex.fields.data();
      refuse(record, fmt::format("a constraint names '{}', which is not a field of this vertex", name.str()));
      return std::nullopt;
    };
    for (const llvm::StringRef part : llvm::split(text, "&&")) {
      llvm::SmallVector<llvm::StringRef> words;
      if (apart.match(part.trim(), &words)) {
        using Unit = ipu::MemoryConstraint::Unit;
        vertex.constraints.push_back({words[1] == "elem" ? Unit::bank : Unit::region,
                                      index_of(words[2]).value_or(0), index_of(words[3]).value_or(0)});
      } else if (!upper.match(part.trim(), &words)) {
        refuse(record,
               fmt::format("the constraint '{}' is not implemented; write it like 'elem(*a) != elem(*b)'",
                           part.trim().str()));
      } else if (const auto index = index_of(words[1])) {
        vertex.fields[*index].interleaved = true;
      }
    }
  }

  // Adds what a class and its bases contribute to a vertex, in whose state the class lies at `offset`.
  void add_part(const CXXRecordDecl& part, std::uint32_t offset, const clang::CXXMethodDecl* compute,
                FoundVertex& found) {
    const clang::ASTRecordLayout& layout = ast().getASTRecordLayout(&part);
    for (const clang::CXXBaseSpecifier& base : part.bases()) {
      const CXXRecordDecl* parent = base.getType()->getAsCXXRecordDecl();
      add_part(*parent, offset + layout.getBaseClassOffset(parent).getQuantity(), compute, found);
    }
    // A host cannot name a bit-field or a member of an anonymous structure.
    for (const clang::FieldDecl* member : part.fields())
      if (!member->isBitField() && !member->isAnonymousStructOrUnion())
        found.description.fields.push_back(
            describe(*member, offset + layout.getFieldOffset(member->getFieldIndex()) / 8));
    if (compute && compute->getParent() == &part && !compute->isStatic()) found.this_offset = offset;
    for (const std::string& constraint : constraints_.of(part))
      add_constraints(part, constraint, found.description);
  }

  // A class may have a `compute` for each kind of vertex, and choose its base by a template's argument.
  clang::CXXMethodDecl* compute_of(CXXRecordDecl& record, ipu::VertexKind kind) const {
    const auto overloads = members<clang::CXXMethodDecl>(record, "compute");
    const bool takes_worker = kind == ipu::VertexKind::all_workers;
    for (clang::CXXMethodDecl* compute : overloads) {
      const clang::QualType result = compute->getReturnType();
      if (compute->getNumParams() == (takes_worker ? 1 : 0) &&
          (!takes_worker || compute->getParamDecl(0)->getType()->isIntegerType()) &&
          (result->isVoidType() || result->isBooleanType()))
        return compute;
    }
    if (!overloads.empty())
      refuse(*overloads[0], fmt::format("this vertex needs 'compute({})', which returns void or bool",
                                        takes_worker ? "unsigned workerId" : ""));
    return nullptr;
  }

  void describe(CXXRecordDecl& record) {
    FoundVertex found{{name_of(record), *vertex_kind_of(record), is_external(record)},
                      place_of(record.getLocation(), ast().getSourceManager())};
    ipu::Vertex& vertex = found.description;
    clang::CXXMethodDecl* compute = vertex.is_external ? nullptr : compute_of(record, vertex.kind);
    // Without `compute` the class is only a base for others.
    if (!compute && !vertex.is_external) return;
    if (record.isDynamicClass())
      return refuse(record, "a vertex cannot have virtual functions or virtual bases");
    const clang::ASTRecordLayout& layout = ast().getASTRecordLayout(&record);
    vertex.state_bytes = layout.getSize().getQuantity();
    vertex.state_alignment = layout.getAlignment().getQuantity();
    add_part(record, 0, compute, found);
    if (compute) {
      sema_->MarkFunctionReferenced(record.getLocation(), compute);
      sema_->PerformPendingInstantiations();
      sema_->DefineUsedVTables();
      if (compute->isDefined() && !sema_->getDiagnostics().hasErrorOccurred()) {
        generator_.GetAddrOfGlobal(compute, false);
        found.compute = generator_.GetMangledName(compute);
      }
      vertex.is_external = !compute->isDefined();
    }
    found_.push_back(std::move(found));
  }

  ConstraintReader constraints_;
  clang::CodeGenerator& generator_;
  std::vector<FoundVertex>& found_;
  clang::Sema* sema_ = nullptr;
  std::vector<CXXRecordDecl*> classes_;
};

}  // namespace

std::unique_ptr<clang::ASTConsumer> make_vertex_finder(clang::Preprocessor& preprocessor,
                                                       clang::CodeGenerator& generator,
                                                       std::vector<FoundVertex>& found) {
  return std::make_unique<VertexFinder>(preprocessor, generator, found);
}

}  // namespace tilevm
