// Moved.
#pragma once

#include "client/adapters/supervision/task_exit.h"
