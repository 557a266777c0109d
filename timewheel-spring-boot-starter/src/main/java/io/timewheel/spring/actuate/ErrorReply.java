package io.timewheel.spring.actuate;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;

/** Why a request was not met. */
public record ErrorReply(@Nullable String error) implements OperationResponseBody {}
