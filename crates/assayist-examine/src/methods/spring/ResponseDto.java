package com.example.euler.dto;

public class ResponseDto {
    private Object answer;
    private long time;

    public Object getAnswer() {
        return answer;
    }

    public void setAnswer(Object answer) {
        this.answer = answer;
    }

    /** In nanoseconds. The controller sets it. */
    public long getTime() {
        return time;
    }

    public void setTime(long time) {
        this.time = time;
    }
}
