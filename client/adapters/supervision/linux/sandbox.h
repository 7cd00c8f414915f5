// Moved.
#pragma once

#include "client/adapters/supervision/sandbox.h"
