// Binder, Android's calls between processes. The driver tells of each message twice: as it is sent,
// and as it is received.
//
//     client   [ binder transaction          ]      a one-way call is an instant at each end
//     server        [ binder reply      ]

#include "base/bytes.hpp"
#include "meaning/state/recent.hpp"
#include "meaning/vocabularies/all.hpp"
#include "meaning/vocabularies/linux/ftrace_vocabulary.hpp"

namespace tracebraid::meaning {
namespace {

class Binder final : public FtraceVocabulary {
public:
  explicit Binder(Model& model) : FtraceVocabulary(model) {
    on("binder_transaction", &Binder::send);
    on("binder_transaction_received", &Binder::receive);
    on("binder_return", &Binder::take_result);
    on("binder_lock", &Binder::await_lock);
    on("binder_locked", &Binder::hold_lock);
    on("binder_unlock", &Binder::release_lock);
  }

  void keep(Keeper& keeper) override { keeper(in_flight_); }

private:
  // The second names are those of ftrace's text.
  struct Message : Fields {
    FieldSlot id = required("debug_id|transaction");
  };
  struct Sending : Message {
    FieldSlot is_reply = optional("reply");
    FieldSlot flags = optional("flags");
  };
  struct Result : Fields {
    FieldSlot command = required("cmd");
  };

  struct InFlight {
    enum class Kind : std::uint8_t { call, one_way_call, reply };

    Kind kind = Kind::call;
    Departure departure;
  };

  static std::uint64_t key_of(const Occurrence& event, const Message& field) {
    return hash_with(event.machine().id() + 1, event.number(field.id));
  }

  void send(Occurrence& event, const Sending& field) {
    constexpr std::uint64_t one_way_flag = 1;
    event.track = model().task_track(event);
    if (event.number(field.is_reply) != 0) {
      model().end(event, event.track, {serving_});
      in_flight_.put(key_of(event, field), {InFlight::Kind::reply});
      return;
    }
    const bool is_one_way = (event.number(field.flags) & one_way_flag) != 0;
    is_one_way ? model().instant(event, event.track, sent_)
               : model().begin(event, event.track, calling_, {calling_});
    in_flight_.put(key_of(event, field),
                   {is_one_way ? InFlight::Kind::one_way_call : InFlight::Kind::call,
                    model().arrows.depart(model().flow_end(event), event.show, {.kind = flow_})});
  }

  void receive(Occurrence& event, const Message& field) {
    InFlight* message = in_flight_.find(key_of(event, field));
    if (message == nullptr) {
      return;
    }
    event.track = model().task_track(event);
    if (message->kind == InFlight::Kind::reply) {
      model().end(event, event.track, {calling_});
    } else {
      message->kind == InFlight::Kind::call
          ? model().begin(event, event.track, serving_, {serving_})
          : model().instant(event, event.track, received_);
      model().arrows.arrive(message->departure, model().flow_end(event), event.show);
    }
    in_flight_.erase(key_of(event, field));
  }

  /// A call to a process that is dead or frozen gets no reply.
  void take_result(Occurrence& event, const Result& field) {
    constexpr std::uint64_t dead_reply = 0x7205;
    constexpr std::uint64_t failed_reply = 0x7211;
    constexpr std::uint64_t frozen_reply = 0x7212;
    const std::uint64_t command = event.number(field.command);
    const TrackId track = model().task_track(event);
    if ((command == dead_reply || command == failed_reply || command == frozen_reply) &&
        model().slices.innermost(track).name == calling_) {
      model().end(event, track, {calling_});
    }
  }

  // Kernels before 4.14 have one lock for the whole driver.
  void await_lock(Occurrence& event) {
    model().begin(event, model().task_track(event), waiting_, {waiting_});
  }
  void hold_lock(Occurrence& event) {
    const TrackId track = model().task_track(event);
    model().slices.end(track, {waiting_}, event.moment());
    model().begin(event, track, holding_, {holding_});
  }
  void release_lock(Occurrence& event) {
    model().end(event, model().task_track(event), {holding_});
  }

  NameId calling_ = intern("binder transaction");
  NameId serving_ = intern("binder reply");
  NameId sent_ = intern("binder transaction async");
  NameId received_ = intern("binder async rcv");
  NameId waiting_ = intern("binder lock waiting");
  NameId holding_ = intern("binder lock held");
  NameId flow_ = intern("binder");
  Recent<InFlight> in_flight_;
};

}  // namespace

std::unique_ptr<Vocabulary> binder_vocabulary(Model& model) {
  return std::make_unique<Binder>(model);
}

}  // namespace tracebraid::meaning
