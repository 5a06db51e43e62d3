#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/ctf/metadata/metadata.hpp"
#include "formats/ctf/metadata/tsdl_attributes.hpp"
#include "formats/ctf/metadata/tsdl_lexer.hpp"

namespace tracebraid::ctf {

/// Parses the types of TSDL, and keeps their names in lexical scopes.
class TypeParser {
public:
  /// Flaws that do no harm go to the remarks of `metadata`.
  TypeParser(Lexer& lexer, Metadata& metadata) : lexer_(lexer), metadata_(metadata), scopes_(1) {}

  /// After a failure, returns to the outermost scope.
  void abandon_declaration();
  /// Whether the last failure was that a name of the outermost scope came again.
  [[nodiscard]] bool failed_on_redefinition() const { return is_redefining_; }

  /// Reads one declaration of type names, up to its ";".
  void declaration();
  /// Reads "{ ... }" with its assignments and its own type names.
  [[nodiscard]] Attributes block();

private:
  struct LexicalScope {
    std::map<std::string, FieldClassPtr> types;  // Tagged ones as "struct NAME".
    std::vector<MemberClass> members;
    std::map<std::string, std::size_t> member_index;
    std::map<std::string, unsigned> repeats;  // Of the names of members.
    bool is_structure = false;
  };

  void open_scope(bool is_structure);
  void define(const std::string& name, FieldClassPtr type);
  [[nodiscard]] FieldClassPtr named(const std::string& name) const;

  bool accept_alias();
  [[nodiscard]] FieldClassPtr specifier();
  [[nodiscard]] std::string alias_name(bool is_new);
  [[nodiscard]] std::string tag_name(std::string_view keyword);
  [[nodiscard]] std::pair<std::string, FieldClassPtr> declarator(FieldClassPtr type);
  [[nodiscard]] FieldClassPtr dimensions(FieldClassPtr type, unsigned parentheses);
  [[nodiscard]] std::vector<MemberClass> members(bool is_structure);
  void add_member(std::string name, FieldClassPtr type);
  [[nodiscard]] std::pair<Location, const FieldClass*> reference();

  [[nodiscard]] FieldClassPtr integer();
  [[nodiscard]] FieldClassPtr new_integer();
  [[nodiscard]] FieldClassPtr real();
  [[nodiscard]] FieldClassPtr string();
  [[nodiscard]] FieldClassPtr enumeration();
  [[nodiscard]] FieldClassPtr structure();
  [[nodiscard]] FieldClassPtr variant();

  Lexer& lexer_;
  Metadata& metadata_;
  std::vector<LexicalScope> scopes_;
  std::set<std::string> alias_prefixes_;  // The first words of names that have several.
  std::unordered_map<std::string_view, FieldClassPtr> integers_;  // By their text.
  std::uint32_t last_serial_ = 0;
  std::uint64_t copied_parts_ = 0;
  unsigned depth_ = 0;
  unsigned open_assignments_ = 0;
  bool is_redefining_ = false;
};

/// The member that TSDL means by `name`; null if there is none.
[[nodiscard]] const MemberClass* find_tsdl_member(const FieldClass& type, std::string_view name);

/// For each label of the enumeration `tag` that names an arm of `variant`, the label and the arm.
[[nodiscard]] std::vector<std::pair<const Label*, std::uint32_t>> arms_by_label(
    const FieldClass& variant, const FieldClass& tag);

}  // namespace tracebraid::ctf
