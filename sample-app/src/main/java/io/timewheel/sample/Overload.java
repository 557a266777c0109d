package io.timewheel.sample;

import org.springframework.core.task.TaskRejectedException;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** Answers "try later" when the scheduler is at its limit. */
@RestControllerAdvice
class Overload {
  @ExceptionHandler
  ProblemDetail refused(TaskRejectedException refusal) {
    return ProblemDetail.forStatusAndDetail(HttpStatus.SERVICE_UNAVAILABLE, refusal.getMessage());
  }
}
