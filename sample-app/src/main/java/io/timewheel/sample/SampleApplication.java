package io.timewheel.sample;

import java.time.Clock;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.EnableScheduling;

/** Starts the service. Nothing here mentions the wheel: the dependency is enough. */
@SpringBootApplication
@EnableScheduling
public class SampleApplication {
  public static void main(String[] args) {
    SpringApplication.run(SampleApplication.class, args);
  }

  /** The real time, or the manual time of a test. */
  @Bean
  Clock clock(TaskScheduler scheduler) {
    return scheduler.getClock();
  }
}
