#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/braid.hpp"

namespace tracebraid::tables {

/// The events of one name.
struct CatalogEntry {
  std::vector<const EventClass*> classes;  ///< In the order in which they first appear.
  std::uint64_t events = 0;
};

/// The names and shapes of the selected events. Readers may only meet a class while they decode, so
/// finding them takes a pass, which is made on first use. Safe to use from many threads.
class Catalog {
public:
  /// By name, as valid UTF-8.
  using Entries = std::map<std::string, CatalogEntry, std::less<>>;

  Catalog(const Braid& braid, Selection selection)
      : braid_(braid), selection_(std::move(selection)) {}

  [[nodiscard]] const Braid& braid() const { return braid_; }
  [[nodiscard]] const Selection& selection() const { return selection_; }
  [[nodiscard]] const Entries& entries() const;
  /// The keys of `entries`, by a cheaper pass or from the index.
  [[nodiscard]] const std::set<std::string>& names() const;

private:
  const Braid& braid_;
  Selection selection_;
  mutable std::mutex mutex_;
  mutable std::optional<Entries> entries_;
  mutable std::optional<std::set<std::string>> names_;
};

}  // namespace tracebraid::tables
