#pragma once

#include <bitset>
#include <cstdint>
#include <deque>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "base/cache/packing.hpp"
#include "meaning/tracks.hpp"
#include "model/value_ref.hpp"

namespace tracebraid::meaning {

/// What a restored state refers to, in place of the classes and events of the run that saved it.
struct RestoredEvents {
  std::deque<EventClass> classes;
  std::deque<Batch> batches;
};

/// Saves the model's state as bytes, or restores it from them. Whoever has state lists it once, for
/// both ways:
///
///     void keep(Keeper& keeper) override { keeper(in_flight_, last_stamp_); }
///
/// A pointer must lead to something that was passed to `landmark`, or into a deque that is kept
/// before it or around it. A string_view must be one of the model's names.
class Keeper {
public:
  /// To save.
  explicit Keeper(Names& names) : names_(names), way_(std::in_place_type<Saver>, Links{this}) {}
  /// To restore, into a model that has seen no event. Its members throw cache::Malformed.
  Keeper(Names& names, std::string_view bytes, RestoredEvents& events)
      : names_(names), events_(&events), way_(std::in_place_type<Restorer>, bytes, Links{this}) {}
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  ~Keeper() = default;

  template <typename... T>
  void operator()(T&... state) {
    std::visit([&](auto& way) { way(state...); }, way_);
  }

  /// Something that every run has, and that the state may point to.
  void landmark(const void* place);

  [[nodiscard]] bool is_restoring() const { return events_ != nullptr; }
  [[nodiscard]] std::string_view bytes() const { return std::get<Saver>(way_).bytes(); }

private:
  struct Links;
  using Saver = cache::Packer<Links>;
  using Restorer = cache::Unpacker<Links>;

  struct Links {
    Keeper* keeper;

    template <typename T>
    void pack(auto& out, T* const& pointer) const {
      out(keeper->numbers_.at(pointer));
    }
    template <typename T>
    void unpack(auto& in, T*& pointer) const {
      pointer = static_cast<T*>(keeper->next_place(in));
    }

    template <typename T>
    void pack(auto& out, const std::deque<T>& items) const {
      out(items.size());
      std::ranges::for_each(items, [&](const T& item) { keeper->landmark(&item); });
      std::ranges::for_each(items, std::ref(out));
    }
    template <typename T>
    void unpack(auto& in, std::deque<T>& items) const {
      items.resize(in.next_count());
      std::ranges::for_each(items, [&](const T& item) { keeper->landmark(&item); });
      std::ranges::for_each(items, std::ref(in));
    }

    void unpack(auto& in, std::string_view& name) const {
      name = keeper->names_.keep(in.template next<std::string>());
    }

    // The event of an open slice is kept whole, since its class may not exist yet in a later run.
    void pack(auto& /*out*/, const EventClass* const& type) const { keeper->save(type); }
    void unpack(auto& /*in*/, const EventClass*& type) const { type = keeper->restore_class(); }
    void pack(auto& /*out*/, const TypePtr& type) const { keeper->save(type); }
    void unpack(auto& /*in*/, TypePtr& type) const { type = keeper->restore_type(); }
    void pack(auto& /*out*/, const EventRef& event) const { keeper->save(event); }
    void unpack(auto& /*in*/, EventRef& event) const { event = keeper->restore_event(); }
    static void pack(auto& /*out*/, const std::shared_ptr<const Batch>& /*holder*/) {}
    static void unpack(auto& /*in*/, std::shared_ptr<const Batch>& /*holder*/) {}
    template <std::size_t Size>
    static void pack(auto& out, const std::bitset<Size>& bits) {
      out(bits.to_ulong());
    }
    template <std::size_t Size>
    static void unpack(auto& in, std::bitset<Size>& bits) {
      bits = in.template next<std::uint64_t>();
    }
  };

  [[nodiscard]] void* next_place(Restorer& in) const;
  /// Writes whether it is new, or else its number.
  bool introduce(const void* place);
  void save(const EventClass* type);
  void save(const TypePtr& type);
  void save(EventRef event);
  const EventClass* restore_class();
  TypePtr restore_type();
  EventRef restore_event();

  Names& names_;
  RestoredEvents* events_ = nullptr;
  std::variant<Saver, Restorer> way_;
  std::vector<const void*> places_{nullptr};                            // By number.
  std::unordered_map<const void*, std::size_t> numbers_{{nullptr, 0}};  // To save.
  std::unordered_map<const void*, TypePtr> types_{{nullptr, nullptr}};  // Restored.
};

}  // namespace tracebraid::meaning
