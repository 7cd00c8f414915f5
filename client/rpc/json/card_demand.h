// The former place of this header.
#pragma once

#include "client/formats/settings/card_demand.h"
