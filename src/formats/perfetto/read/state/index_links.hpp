#pragma once

#include <unordered_map>
#include <vector>

#include "formats/perfetto/read/state/trace_index.hpp"

namespace tracebraid::perfetto::reader {

/// Packs what points into a TraceIndex (see base/cache/packing.hpp). A name is spelt out where it
/// first comes, and goes by its number afterwards.
class NameLinks {
public:
  explicit NameLinks(NamePool& pool) : pool_(&pool) {}

  void pack(auto& out, const Name& name) {
    const auto [entry, is_new] = numbers_.try_emplace(name, numbers_.size());
    out(entry->second);
    if (is_new) {
      out(*name);
    }
  }
  void unpack(auto& in, Name& name) {
    const auto number = in.template next<std::size_t>();
    in.require(number <= names_.size());
    if (number == names_.size()) {
      names_.push_back(pool_->intern(in.template next<std::string>()));
    }
    name = names_[number];
  }

  /// Such text outlives the bytes that it came from.
  template <std::same_as<std::string_view> Text>
  void pack(auto& out, const Text& text) {
    pack(out, pool_->intern(text));
  }
  void unpack(auto& in, std::string_view& text) {
    const Name name = in.template next<Name>();
    in.require(name != nullptr);
    text = *name;
  }

private:
  NamePool* pool_;
  std::unordered_map<Name, std::size_t> numbers_{{nullptr, 0}};
  std::vector<Name> names_{nullptr};
};

}  // namespace tracebraid::perfetto::reader
