// The two halves of `fabric import`.
#pragma once

#include <string>
#include <vector>

#include "commands/args.h"
#include "fabric/survey/cluster.h"
#include "fabric/survey/server.h"
#include "hardware/system.h"

namespace podplan::commands {

// Each adds its figures to `answer`, and writes the file that -o asks for.
void ImportServer(const fabric::Server& server, const Args& args, const Context& context, Answer& answer);
void ImportCluster(const fabric::Cluster& cluster, const Args& args, const Context& context, Answer& answer);

// What a file leaves open, and -o needs to know.
struct OpenQuestion {
  std::string option;
  std::string what;  // "the rate of a NIC"
  std::string example;
};

// With -o, throws InputError that names every question that is not answered, or else any option that is neither asked
// for nor `optional`. Returns the options asked for.
Value RequireAnswers(const Args& args, const std::vector<OpenQuestion>& questions,
                     const std::vector<std::string>& optional);

// The name of the file that -o writes, without folder and extension.
std::string SavedName(const Args& args);

// --system and --set, without the rates of any fabric that the system names.
hardware::System ImportBase(const Args& args, const Context& context);

void SaveImportedSystem(hardware::System system, const Args& args, const Context& context, Answer& answer);

Value SurveyFindingsJson(const std::vector<fabric::Finding>& findings);

}  // namespace podplan::commands
