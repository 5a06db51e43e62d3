#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/cache/section.hpp"

// What one run found out, for the next. An Index is a key that grows on its way down: the pipeline
// adds the inputs and the options, and whoever keeps something adds what else that depends on.
//
// Nothing here fails. What cannot be written is not kept, and what cannot be read was never there.

namespace tracebraid::cache {

/// Safe to use from many threads.
class Index {
public:
  /// Keeps nothing and finds nothing, as does every Index that is made from it.
  Index() = default;
  /// In the user's cache folder. Call it before any input is read.
  [[nodiscard]] static Index of_user();

  [[nodiscard]] bool is_on() const { return state_ != nullptr; }

  [[nodiscard]] Index with(std::string_view key) const;
  /// Also covers all that `other` does, and is off if that is.
  [[nodiscard]] Index with(const Index& other) const;
  /// It is off if one of the files may have changed since `of_user`.
  [[nodiscard]] Index with_files(std::span<const std::string> paths) const;
  /// It is off if so many bytes of input are not worth it.
  [[nodiscard]] Index if_worth(std::uint64_t input_bytes) const;

  [[nodiscard]] std::optional<Section> read() const;

  // For a section of one block.
  [[nodiscard]] std::optional<std::string> load() const;
  void store(std::string_view bytes) const;

private:
  friend class SectionWriter;
  struct State;

  explicit Index(State state);

  std::shared_ptr<const State> state_;
};

/// A section that appears whole or not at all. For one thread.
class SectionWriter {
public:
  explicit SectionWriter(const Index& index);
  SectionWriter(const SectionWriter&) = delete;
  SectionWriter& operator=(const SectionWriter&) = delete;
  ~SectionWriter();

  /// False once it is known that the section will not be kept.
  [[nodiscard]] bool is_on() const { return draft_ != nullptr; }
  void add_block(std::string_view bytes);
  /// Replaces what its key held.
  void commit();

private:
  struct Draft;

  void append(std::string_view bytes);

  Index index_;
  std::unique_ptr<Draft> draft_;
};

}  // namespace tracebraid::cache
