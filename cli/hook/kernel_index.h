#pragma once
#include "lib/input/binary/kernel_index.h"
