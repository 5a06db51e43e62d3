#pragma once

#include <memory>

#include "meaning/vocabulary.hpp"

namespace tracebraid::meaning {

using MakeVocabulary = std::unique_ptr<Vocabulary>(Model& model);

MakeVocabulary declared_vocabulary;
MakeVocabulary signal_vocabulary;
MakeVocabulary statement_vocabulary;
MakeVocabulary track_event_vocabulary;
MakeVocabulary program_flow_vocabulary;
MakeVocabulary perf_events_vocabulary;
MakeVocabulary linux_vocabulary;
MakeVocabulary function_graph_vocabulary;
MakeVocabulary kernel_counter_vocabulary;
MakeVocabulary kernel_subsystem_vocabulary;
MakeVocabulary atrace_vocabulary;
MakeVocabulary binder_vocabulary;
MakeVocabulary lttng_user_vocabulary;
MakeVocabulary ros2_vocabulary;
MakeVocabulary zephyr_vocabulary;
MakeVocabulary suffix_vocabulary;

/// The field that says whether a track event is a begin, an end, an instant or a counter's value.
/// Absent in other events.
[[nodiscard]] FieldSlot track_event_type(const Fields& fields);

/// In the order in which they are asked: the user's own word first, and a mere guess last.
inline constexpr MakeVocabulary* all_vocabularies[] = {
    declared_vocabulary,          //
    signal_vocabulary,            //
    track_event_vocabulary,       //
    statement_vocabulary,         //
    program_flow_vocabulary,      //
    perf_events_vocabulary,       //
    linux_vocabulary,             //
    function_graph_vocabulary,    //
    kernel_counter_vocabulary,    //
    kernel_subsystem_vocabulary,  //
    atrace_vocabulary,            //
    binder_vocabulary,            //
    lttng_user_vocabulary,        //
    ros2_vocabulary,              //
    zephyr_vocabulary,            //
    suffix_vocabulary,
};

}  // namespace tracebraid::meaning
