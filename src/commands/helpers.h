#pragma once

#include "system/environment.h"

namespace bridle {

/// The small jobs that bridle does as steps of a plan, so that a printed plan can be pasted whole:
///   digest LIST SCRATCH FLAGS BASE OUTPUT   appends the name, less BASE, and a digest of each file in LIST
///   forget-scratch RULES SCRATCH       takes the scratch folder's files out of a dependency file
///   unpack ARCHIVE LIST                extracts the members with HIP code, and lists what the link needs
///   work                               runs the plan that another node sends; see remote/worker.h
Expected<int> run_helper(ArrayRef<std::string> words, const Environment& environment);

/// Runs the host compiler for nvcc, and blanks diagnostic pragmas in what it has preprocessed.
Expected<int> stand_in_for_host(const Words& arguments, const Environment& environment);

/// Blanks the diagnostic pragmas that came from one of `files` (globs), and keeps every line number.
std::string blank_pragmas(StringRef preprocessed, const Words& files);

}  // namespace bridle
